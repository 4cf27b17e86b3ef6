"""Model-written templates for instructions, filled in from ground truth. They serve training and the demo."""

from evolvenav_world.instructions.writer import Writer

__all__ = ["Writer"]
