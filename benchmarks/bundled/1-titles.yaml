# The default model, on every corpus and the cuts.
extends: default
stages:
  - {epochs: 4.5, first_window: 72, learning_rate: 0.005, warmup_steps: 100, decay_share: 0.6, weight_decay: 0.1, validations: 3}
