"""Soccer, put together."""
