# The textbook design. docs/architecture.md has its equations. Give it 300-d --vectors.
model:
  decoder_type: classic
  vocab_size: 10000
  max_source_length: 500
  max_target_length: 20
  embedding_size: 300
  encoder_size: 128
  attention_type: additive
  attention_size: 32
  hidden_size: 256 # the dense layer on the previous distribution
  decoder_size: 128
  dropout: 0.0

generation:
  num_beams: 1 # the decoder never sees the chosen token, so beams add nothing
  guarantees: false

freeze_vectors: true

stages:
  - epochs: 10
    batch_size: 8
    optimizer: rmsprop
    learning_rate: 0.001
    max_grad_norm: 0
