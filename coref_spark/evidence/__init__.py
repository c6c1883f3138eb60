"""From columns to evidence: their kinds, parsed names, and weighted bags."""
