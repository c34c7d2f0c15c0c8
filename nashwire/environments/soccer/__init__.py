"""Soccer as an environment."""
