# Teaches a converted NaviLLM to reason, on one GPU:  evolvenav train paper-teach init=FOLDER data=DIR
# It has the losses of the paper's first stage and the LoRA of its second. The action loss keeps the agent's skill.
extends: paper-stage1
out: runs/paper-teach
agent: null
iterations: 500
accumulate: 16
validate_every: 250
shard: false
lora: {rank: 128, alpha: 256, dropout: 0.05}
auxiliary: {}
save_every: 25
