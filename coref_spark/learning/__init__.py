"""SampleRank: gradient workers, their aggregator, and tuning on held-out names."""
