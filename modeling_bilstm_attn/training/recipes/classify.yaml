# Any table of texts and labels, in English or Chinese. default.yaml explains the keys.
task: classification

# Keys of BiLstmAttnClassifierConfig.
model:
  vocab_size: 30000
  embedding_size: 128
  encoder_size: 64
  max_source_length: 512
  token_dropout: 0.1
  embedding_dropout: 0.3
  encoder_dropout: 0.1
  head_dropout: 0.3

stages:
  - epochs: 4
    min_steps: 400
    batch_size: 32
    cuda_batch_size: 64
    learning_rate: 0.004
    warmup_steps: 30
    decay_share: 0.8
    weight_decay: 0.1
    adversarial: 0.0 # how far a text's embeddings are moved against it; a step then takes twice as long
    validations: 8
