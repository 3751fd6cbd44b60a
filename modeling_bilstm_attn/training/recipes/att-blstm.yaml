# The network of Zhou et al. 2016, https://aclanthology.org/P16-2034. Give it --vectors.
# Trained as there, it overfits: docs/relations.md has those settings, and what each change is worth.
task: classification
model:
  head: att-blstm
  relations: true
  vocab_size: 45000
  embedding_size: 100
  encoder_size: 100
  max_source_length: 256
  embedding_dropout: 0.3
  encoder_dropout: 0.3
  head_dropout: 0.5
  label_smoothing: 0.1

mixed_precision: false # too small to gain

stages:
  - epochs: 25
    batch_size: 20
    optimizer: adadelta
    learning_rate: 4.0 # at 1.0, adversarial training learns too slowly
    decay_share: 0.5
    weight_decay: 1.0e-5 # L2
    max_grad_norm: 0
    adversarial: 0.9
    validations: 25
    patience: 25
