# The second stage that goes on from it:  evolvenav train lite-stage2 data=DIR
out: runs/lite-stage2
init: runs/lite-stage1/checkpoint
mix: {r2r: 0.38, written: 0.1, houses: 0.52, request_share: 0.7}
held_out_buildings: 4
seed: 1
iterations: 1200
batch_episodes: 16
accumulate: 1
lora: {rank: 64, alpha: 128, dropout: 0}
optimizer: {learning_rate: 2.0e-4, new_layer_factor: 0.5, warmup_iterations: 20, decay_share: 0.8, clip_norm: 1}
dagger: {share: 0.3}
reasoning: {weight: 3, step_share: 0.25, self_enriched_share: 0.2}
reflection: {step_share: 0.04}
validate_every: 300
save_every: 100
