"""Transformers from the Hugging Face hub or a folder, run by ONNX Runtime, for both vectors and names."""
