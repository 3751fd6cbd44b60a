# The ROUGE stage, on a mix with more sports in it.
stages:
  - {objective: rouge, epochs: 0.45, learning_rate: 0.0006, warmup_steps: 20, decay_share: 0.8, validations: 2}
