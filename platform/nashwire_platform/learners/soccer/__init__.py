"""The decision service for soccer."""
