"""Finds how each agent's body answers its commands, from the reports alone."""
