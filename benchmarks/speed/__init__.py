"""What the commands cost in time and memory. `python -m benchmarks.speed` measures them against their targets."""
