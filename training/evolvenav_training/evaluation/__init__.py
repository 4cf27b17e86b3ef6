"""Running an agent over episodes, the baselines, and the paper's tables."""
