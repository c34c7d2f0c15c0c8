"""The two forms of the built-in agents' policy, and which arrays each agent is sent."""
