# The shipped agent's match branch, which trains alone on one CPU core:  evolvenav train lite-search-branch
out: runs/lite-search-branch
init: runs/lite-search-routes/checkpoint
changes: {search: {fusion: true}}
branch_replays: 4
mix: {r2r: 0, searches: 1, route_share: 0}
houses: 200
seed: 2
iterations: 23000
batch_episodes: 16
accumulate: 1
house_steps: 30
heaviest_steps: 10
optimizer: {learning_rate: 2.0e-3, weight_decay: 0.05, warmup_iterations: 100, decay_share: 0.7, clip_norm: 1}
dagger: {share: 0.5, after_share: 0.02, blind: true}
save_every: 500
