# Gives the route-following agent its inputs for searching:  evolvenav train lite-search-warmup data=DIR
out: runs/lite-search-warmup
init: runs/lite-gpu-stage2/checkpoint
changes: {search: {}, far_candidates: 5, attention_dropout: 0, view_dropout: 0.15}
mix: {r2r: 0.15, reverie: 0.24, dialogs: 0.025, cvdn: 0.005, searches: 0.58}
cvdn_split: val_seen
dialog_moves: 8
houses: 200
mirror: true
typo_share: 0.06
iterations: 400
batch_episodes: 16
accumulate: 1
house_steps: 30
heaviest_steps: 16
workers: 1
worker_iterations: 5
optimizer:
  {learning_rate: 1.3e-4, new_layer_factor: 3, search_factor: 15, weight_decay: 0.02, warmup_iterations: 30, decay_share: 0.7, clip_norm: 1}
dagger: {share: 0.3, after_share: 0.03}
reasoning: {weight: 2, step_share: 0.04, doubt_share: 0.2}
validate_every: 100000
save_every: 100
