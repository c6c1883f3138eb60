"""Entity ids that last from one run to the next, and the lineage of those that were retired."""
