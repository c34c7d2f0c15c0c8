"""From an old view to the pitch as it will be when the player's next command acts."""
