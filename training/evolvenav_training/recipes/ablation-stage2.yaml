# Its second stage. The other rows set reasoning.step_share, reasoning.self_enriched_share or reflection.step_share to 0.
extends: ablation-stage1
out: runs/ablation/both
agent: null
init: runs/ablation-stage1/checkpoint
seed: 1
iterations: 180
workers: 2
worker_iterations: 5
lora: {rank: 64, alpha: 128, dropout: 0}
optimizer: {learning_rate: 2.0e-4, new_layer_factor: 0.5, warmup_iterations: 20, decay_share: 0.8, clip_norm: 1}
dagger: {share: 0.3}
reasoning: {weight: 1, step_share: 0.5, self_enriched_share: 0.5}
reflection: {step_share: 0.5}
