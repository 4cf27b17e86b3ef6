"""Inference: sessions, the KV cache, tree attention, speculative decoding, CUDA graphs and CPU kernels."""
