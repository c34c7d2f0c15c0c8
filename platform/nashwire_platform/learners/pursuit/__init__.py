"""Ways to find the Nash policies of the pursuit game."""
