"""The paper's network, which is NaviLLM's (Zheng et al. 2024): its map, scene encoder, prompt and checkpoints."""
