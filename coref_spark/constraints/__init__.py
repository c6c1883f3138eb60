"""What users know about pairs of mentions: reading it, checking it, and making the sampler keep to it."""
