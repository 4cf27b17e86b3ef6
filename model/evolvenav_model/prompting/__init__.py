"""The prompt as a tree of segments, the tokenizer and the reasoning template."""
