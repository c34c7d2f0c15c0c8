"""The methods of the decision service, a package for each game."""
