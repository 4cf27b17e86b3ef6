"""What is seen from a viewpoint, and its storage: panoramas, captions, landmarks and image features."""
