"""Training on several devices, with DDP or FSDP2."""
