"""The pursuit game: dynamics, referee and Nash solution."""
