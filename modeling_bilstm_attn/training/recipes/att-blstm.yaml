# Zhou et al. 2016, https://aclanthology.org/P16-2034. Give it GloVe as --vectors.
task: classification
model:
  head: att-blstm
  relations: true
  vocab_size: 30000
  embedding_size: 50
  encoder_size: 100
  max_source_length: 256
  embedding_dropout: 0.3
  encoder_dropout: 0.3
  head_dropout: 0.5

mixed_precision: false # too small to gain

stages:
  - epochs: 30
    batch_size: 10
    optimizer: adadelta
    learning_rate: 1.0
    weight_decay: 1.0e-5 # L2
    max_grad_norm: 0
    validations: 30
    patience: 30
