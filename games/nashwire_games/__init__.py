"""The rules and mathematics of the games, with no I/O."""
