"""Offline work: fit, calibrate and evaluate models, and rerun the papers."""
