"""The engine that runs on Spark."""
