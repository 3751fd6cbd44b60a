# Our best for long reviews. Give it --vectors.
extends: classify
model:
  pair_weights: 2000000
  encoder_size: 96
  max_source_length: 800
  truncation_side: left # a review's verdict tends to come last

stages:
  - epochs: 8
    min_steps: 400
    batch_size: 64
    learning_rate: 0.003
    warmup_steps: 60
    decay_share: 0.8
    weight_decay: 0.1
    adversarial: 2
    validations: 2
