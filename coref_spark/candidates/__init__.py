"""Ways to find which entities should be compared."""
