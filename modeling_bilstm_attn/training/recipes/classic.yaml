# The textbook design. docs/textbook.md has its equations. Give it 300-d --vectors.
model:
  decoder_type: classic
  whole_words: true # as jieba cuts them by default; a rare one is unknown
  vocab_size: 10004 # 10,000 words, and the padding, start, end and unknown tokens
  max_source_length: 500
  max_target_length: 20 # with the end token
  embedding_size: 300
  encoder_size: 128
  attention_type: additive
  attention_size: 32
  hidden_size: 256 # the dense layer on the previous distribution
  decoder_size: 128
  dropout: 0.0

generation:
  num_beams: 1 # the decoder never sees the chosen token, so beams add nothing
  min_new_tokens: 1
  guarantees: false

freeze_vectors: true

stages:
  - epochs: 10
    batch_size: 8
    optimizer: rmsprop
    learning_rate: 0.001
    max_grad_norm: 0
    patience: 10 # as many as there are validations, so it runs to the end
