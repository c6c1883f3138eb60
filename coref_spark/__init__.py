"""Cross-document coreference: which mentions are the same entity."""

__version__ = "0.1.0"
