"""Measuring a model on speakers that it never heard."""
