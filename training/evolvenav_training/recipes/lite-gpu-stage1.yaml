# The first stage of 0.1.0's agent, for one GPU and 16 cores:  evolvenav train lite-gpu-stage1 data=DIR
out: runs/lite-gpu-stage1
agent:
  backbone: HuggingFaceTB/SmolLM2-135M-Instruct
  layers: 6
  frozen_embeddings: true
  attention_dropout: 0.1
  scene_layers: 0
  surroundings: true
  view_dropout: 0.25
  word_dropout: 0.12
  prompt: compact
  head: candidates
  far_candidates: 4
  cue: true
  vocabulary: template
  max_landmarks: 3
mix: {r2r: 0.42, written: 0.25, dialogs: 0.03, houses: 0.3, request_share: 0.5, hopeless_share: 0.02}
# By then it writes instructions well enough to learn from them.
late_mix:
  after_share: 0.25
  r2r: 0.21
  spoken: 0.33
  written: 0.06
  dialogs: 0.065
  cvdn: 0.005
  houses: 0.33
  request_share: 0.55
  hopeless_share: 0.03
cvdn_split: val_seen
dialog_moves: 8
houses: 980
mirror: true
typo_share: 0.2
held_out_buildings: 4
iterations: 8400
batch_episodes: 112
accumulate: 1
house_steps: 30
heaviest_steps: 8
workers: 14
worker_iterations: 10
optimizer:
  {learning_rate: 6.5e-4, new_layer_factor: 1.5, weight_decay: 0.05, warmup_iterations: 100, decay_share: 0.7, clip_norm: 1}
dagger: {share: 0.3, after_share: 0.12}
reasoning: {weight: 2, step_share: 0.08, doubt_share: 0.3}
auxiliary: {summary: 1}
progress_weight: 0.3
storage: int8
validate_every: 2100
save_every: 2100
