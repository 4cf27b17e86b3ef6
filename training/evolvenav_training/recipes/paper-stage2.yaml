# The paper's second stage on R2R, for 4 GPUs:  torchrun --nproc-per-node 4 -m evolvenav train paper-stage2 data=DIR
extends: paper-stage1
out: runs/paper-stage2
agent: null
init: runs/paper-stage1/best
iterations: 9000
accumulate: 16
shard: false
lora: {rank: 128, alpha: 256, dropout: 0.05}
reasoning: {self_enriched_share: 0.5}
reflection: {step_share: 0.5}
validate_every: 300
save_every: 100
