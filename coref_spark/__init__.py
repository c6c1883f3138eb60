"""Cross-document coreference: which mentions are the same entity."""
