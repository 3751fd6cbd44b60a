# The default model and its likelihood stage.
extends: default
stages:
  - {epochs: 13, learning_rate: 0.006, warmup_steps: 60, decay_share: 0.8, weight_decay: 0.1}
