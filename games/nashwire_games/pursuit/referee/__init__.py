"""The platform's part of a tick: starts, assignment, captures, collisions and cost. It runs plain or compiled."""
