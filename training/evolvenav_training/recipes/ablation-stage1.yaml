# The first stage of the paper's ablation, for a briefly trained lite. Its reasoning loss is as in the paper.
extends: lite-gpu-stage1
out: runs/ablation-stage1
mix: {r2r: 0.7, written: 0.3}
late_mix: null
held_out_buildings: 0
iterations: 1400
batch_episodes: 64
workers: 7
worker_iterations: 10
reasoning: {weight: 1, step_share: 0.5}
auxiliary: {}
progress_weight: 0
