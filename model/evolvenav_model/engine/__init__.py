"""Inference: sessions, the KV cache, tree attention, speculative decoding and CPU kernels."""
