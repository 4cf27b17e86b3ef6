"""Serving steps: the scheduler, its worker and the cache of runs."""
