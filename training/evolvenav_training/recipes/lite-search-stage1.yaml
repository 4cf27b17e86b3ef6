# The shipped agent's first stage, on two CPU cores:  evolvenav train lite-search-stage1 data=DIR
extends: lite-search-warmup
out: runs/lite-search-stage1
init: runs/lite-search-warmup/checkpoint
mix: {r2r: 0.16, reverie: 0.25, dialogs: 0.02, cvdn: 0.005, searches: 0.565}
houses: 300
held_out_buildings: 4
seed: 1
iterations: 1100
optimizer:
  {learning_rate: 1.1e-4, new_layer_factor: 3, search_factor: 14, weight_decay: 0.02, warmup_iterations: 30, decay_share: 0.7, clip_norm: 1}
dagger: {share: 0.3}
reasoning: {weight: 2, step_share: 0.04, doubt_share: 0.25}
