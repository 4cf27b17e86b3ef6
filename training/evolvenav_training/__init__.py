"""Labels, rollouts, losses, evaluation, and one trainer for both stages."""
