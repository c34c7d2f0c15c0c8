"""Users' own behaviours, learners, hardware and games."""
