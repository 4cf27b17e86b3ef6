# The paper's first stage on R2R, for 8 GPUs:  torchrun --nproc-per-node 8 -m evolvenav train paper-stage1 data=DIR
out: runs/paper-stage1
agent: {navillm: {}, backbone: lmsys/vicuna-7b-v1.1, dtype: bfloat16, perception: EVA02-CLIP-L-14-336}
auxiliary: {summary: 1, question: 1}
# The paper counts 60,000 episodes on each GPU, 8 to an update, and validates after every 2,000.
iterations: 7500
accumulate: 8
validate_every: 250
validation_split: val_unseen
shard: true
activation_checkpointing: true
save_every: 250
