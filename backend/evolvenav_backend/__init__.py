"""The HTTP API, and the store of runs."""
