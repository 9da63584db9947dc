"""Decode, resample and encode audio, and find the speech in it."""
