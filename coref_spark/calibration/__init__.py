"""What can be measured on an input without labels, and the default model as it applies to that input."""
