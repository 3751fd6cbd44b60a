# The textbook's second: a BiLSTM, dot-product self-attention, flattened, and one dense layer.
task: classification
model:
  head: self-attention
  vocab_size: 20000
  embedding_size: 128
  encoder_size: 64
  max_source_length: 200
  truncation_side: left
  punctuation: false

stages:
  - {epochs: 3, optimizer: adam, learning_rate: 0.001, max_grad_norm: 0, validations: 6}
