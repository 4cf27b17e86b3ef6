"""What the API takes and gives. Angles are radians and lengths metres."""
