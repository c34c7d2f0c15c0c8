"""Runs a user's function on symbols, to find the operations that it does."""
