"""Pretrained vision models that turn panoramas into tags, captions or image features."""
