# The second stage of 0.1.0's agent, which goes on from the first:  evolvenav train lite-gpu-stage2 data=DIR
extends: lite-gpu-stage1
out: runs/lite-gpu-stage2
agent: null
init: runs/lite-gpu-stage1/checkpoint
mix:
  {r2r: 0.21, spoken: 0.33, written: 0.06, dialogs: 0.065, cvdn: 0.005, houses: 0.33, request_share: 0.55, hopeless_share: 0.03}
late_mix: null
houses: 420
seed: 1
iterations: 336
worker_iterations: 4
lora: {rank: 64, alpha: 128, dropout: 0}
optimizer: {learning_rate: 1.0e-4, new_layer_factor: 0.3, warmup_iterations: 20, decay_share: 0.8, clip_norm: 1}
dagger: {share: 0.3}
reasoning: {weight: 3, step_share: 0.15, self_enriched_share: 0.2, doubt_share: 0.5}
reflection: {step_share: 0.05}
progress_weight: 0
# DAgger teaches it to stop at the goal itself, and anywhere within 3 m will do. Chosen on the held-out buildings.
stop_bias: 1
