# Goes on with the whole window, and more weight on the cuts.
stages:
  - {epochs: 2.4, learning_rate: 0.003, warmup_steps: 100, decay_share: 0.9, weight_decay: 0.1, validations: 2}
