"""The platform: clock, membership, decision service, store and HTTP API."""
