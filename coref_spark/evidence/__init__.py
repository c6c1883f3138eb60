"""From understood columns to evidence: parsed names, values and weighted bags."""
