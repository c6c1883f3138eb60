"""The features of a merge, and the functions that turn them into a gain."""
