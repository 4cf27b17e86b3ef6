# A first stage sized for two CPU cores:  evolvenav train lite-stage1 data=DIR
out: runs/lite-stage1
agent:
  backbone: HuggingFaceTB/SmolLM2-135M-Instruct
  layers: 4
  frozen_embeddings: true
  scene_layers: 0
  view_dropout: 0.2
  prompt: compact
  head: candidates
  far_candidates: 3
  cue: true
  vocabulary: template
  max_landmarks: 3
mix: {r2r: 0.56, written: 0.22, houses: 0.22}
# Bare requests are learnt slowly, and they are what visitors type.
late_mix: {after_share: 0.5625, r2r: 0.38, written: 0.1, houses: 0.52, request_share: 0.7}
held_out_buildings: 4
iterations: 8000
batch_episodes: 16
accumulate: 1
optimizer: {learning_rate: 4.5e-4, new_layer_factor: 2, warmup_iterations: 60, decay_share: 0.8, clip_norm: 1}
dagger: {share: 0.3, after_share: 0.2}
reasoning: {step_share: 0.08}
validate_every: 500
save_every: 100
