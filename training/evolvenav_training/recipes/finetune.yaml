# Adapts the shipped agent to your own episodes:  evolvenav train finetune episodes=FILE
out: runs/finetune
init: lite
mix: {r2r: 0, own: 1}
iterations: 100
batch_episodes: 8
accumulate: 1
max_steps: 30
heaviest_steps: 8
lora: {rank: 64, alpha: 128, dropout: 0}
optimizer: {learning_rate: 1.0e-4, new_layer_factor: 0.3, warmup_iterations: 10, decay_share: 0.8, clip_norm: 1}
dagger: {share: 0.3}
# The reasoning loss keeps the agent's text in step with its moves.
reasoning: {weight: 3, step_share: 0.15, doubt_share: 0.5}
save_every: 20
validate_every: 20
