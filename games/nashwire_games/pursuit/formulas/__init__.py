"""Users' own dynamics and costs, as lists of operations."""
