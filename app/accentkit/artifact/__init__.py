"""Stored models: their manifest, and how versions are written, listed and read."""
