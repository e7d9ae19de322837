"""Taking a model elsewhere: as an ONNX graph, or as one HTML file."""
