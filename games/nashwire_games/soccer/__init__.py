"""RoboCup 2D soccer as rcssserver 19 plays it. Units are metres, cycles (0.1 s) and degrees."""
