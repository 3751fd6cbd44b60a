# For --from. default.yaml explains the keys.
stages:
  - epochs: 6
    min_steps: 100
    batch_size: 16
    learning_rate: 0.001
    warmup_steps: 10
    decay_share: 0.8
    weight_decay: 0.1
