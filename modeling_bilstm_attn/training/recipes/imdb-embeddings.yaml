# The textbook's first sentiment model: embeddings of the last 20 words, flattened, and one dense layer.
task: classification
model:
  head: flat
  vocab_size: 10000
  embedding_size: 8
  max_source_length: 20
  truncation_side: left
  punctuation: false

mixed_precision: false # too small to gain

stages:
  - {epochs: 10, optimizer: rmsprop, learning_rate: 0.001, max_grad_norm: 0}
