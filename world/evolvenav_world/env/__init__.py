"""Buildings, their graphs, and the state of a walk through one."""
