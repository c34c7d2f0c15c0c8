"""A network that was trained in an environment, as a soccer policy file."""
