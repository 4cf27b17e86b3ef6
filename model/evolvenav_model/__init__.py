"""The agent: perception, prompt, LLM, decoding and checkpoints."""
