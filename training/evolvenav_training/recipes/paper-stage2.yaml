# The paper's second stage on R2R, for 4 GPUs:  torchrun --nproc-per-node 4 -m evolvenav train paper-stage2 data=DIR
extends: paper-stage1
out: runs/paper-stage2
agent: null
init: runs/paper-stage1/best
# The paper counts 9,000 episodes on each GPU, 16 to an update, and validates after every 300.
iterations: 562
accumulate: 16
validate_every: 19
shard: false
lora: {rank: 128, alpha: 256, dropout: 0.05}
reasoning: {self_enriched_share: 0.5}
reflection: {step_share: 1}
save_every: 19
