"""Live runs: from a caller's pictures to stored observations, and from those to panoramas and a map."""
