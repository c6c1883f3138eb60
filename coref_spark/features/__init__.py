"""From mentions to parsed names, weighted bags and candidate keys."""
