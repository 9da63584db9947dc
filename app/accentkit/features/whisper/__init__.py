"""Whisper's encoder as a feature extractor, without torch."""
