# The shipped agent's second stage, on two CPU cores:  evolvenav train lite-search-stage2 data=DIR
extends: lite-search-stage1
out: runs/lite-search-stage2
init: runs/lite-search-branch/checkpoint
# These were chosen after training, with benchmarks/calibrate.py.
stop_bias: -0.5
changes:
  search:
    fusion: true
    pixel_stop_bias: -1.25
    claim_confidence: 0.55
    from_pixels: {scale: 1.11, shift: -0.05}
    from_captions: {scale: 0.53, shift: -0.78}
mix: {r2r: 0.27, reverie: 0.3, dialogs: 0.025, cvdn: 0.005, searches: 0.4, route_share: 0.45}
houses: 150
seed: 3
iterations: 300
lora: {rank: 64, alpha: 128, dropout: 0}
optimizer:
  {learning_rate: 3.0e-4, new_layer_factor: 0.7, search_factor: 1.5, warmup_iterations: 10, decay_share: 0.7, clip_norm: 1}
dagger: {share: 0.3, blind: true}
reasoning: {weight: 2, step_share: 0.06, self_enriched_share: 0.2, doubt_share: 0.4}
reflection: {weight: 1.5, step_share: 0.15}
storage: int8
