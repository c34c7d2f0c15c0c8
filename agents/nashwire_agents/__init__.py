"""The device runtime and the built-in behaviours."""
