"""Buildings, episodes and metrics. Nothing here imports torch."""
