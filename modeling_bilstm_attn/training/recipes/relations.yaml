# Our best for relations between two marked entities. Give it --vectors.
task: classification
model:
  relations: true
  vocab_size: 45000
  embedding_size: 400
  encoder_size: 256
  max_source_length: 256
  token_dropout: 0.03
  embedding_dropout: 0.3
  head_dropout: 0.3
  label_smoothing: 0.1

freeze_vectors: true # so that words which training lacks stay comparable

stages:
  - epochs: 14
    learning_rate: 0.004
    warmup_steps: 60
    decay_share: 0.8
    weight_decay: 0.1
    adversarial: 1.5
    validations: 3
