"""Checks a scenario, and turns its keys into the numbers that a tick needs."""
