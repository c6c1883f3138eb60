"""Compiled building blocks: hashes, random numbers, packed rows and the forest."""
