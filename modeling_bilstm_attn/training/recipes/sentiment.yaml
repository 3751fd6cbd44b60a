# Our best for long reviews. Give it --vectors.
extends: classify
model:
  max_source_length: 640
  truncation_side: left # a review's verdict tends to come last

stages:
  - {epochs: 6, batch_size: 64, learning_rate: 0.003, warmup_steps: 60, decay_share: 0.8, weight_decay: 0.1, adversarial: 2, validations: 6}
