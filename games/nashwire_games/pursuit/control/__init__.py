"""How the built-in agents choose their controls. All of it runs plain or compiled, and needs no NumPy."""
