"""Reading a finished run: explanations, the report, exports and summaries."""
