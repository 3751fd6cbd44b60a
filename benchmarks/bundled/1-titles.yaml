# The default model, on every corpus and the cuts.
extends: default
stages:
  - {epochs: 5, first_window: 96, learning_rate: 0.005, warmup_steps: 100, decay_share: 0.8, weight_decay: 0.1, validations: 5}
