"""One classifier a file. Each fits on numpy rows and writes itself into an ONNX graph."""
