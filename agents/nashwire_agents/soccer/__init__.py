"""The soccer player. Its skills read only its own world model, and answer with the commands of the server."""
