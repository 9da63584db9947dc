"""Speed, memory and accuracy, measured. Run each from the root, as `python -m benchmarks.NAME`."""
