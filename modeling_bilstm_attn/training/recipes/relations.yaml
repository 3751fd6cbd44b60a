# Our best for relations between two marked entities. Give it --vectors.
task: classification
model:
  relations: true
  vocab_size: 50000
  embedding_size: 300
  encoder_size: 256
  max_source_length: 256
  token_dropout: 0.05
  embedding_dropout: 0.4
  encoder_dropout: 0.2
  head_dropout: 0.4

freeze_vectors: true # so that words which training lacks stay comparable

stages:
  - epochs: 16
    learning_rate: 0.003
    warmup_steps: 60
    decay_share: 0.8
    weight_decay: 0.05
    label_smoothing: 0.1
    adversarial: 1
    validations: 3
