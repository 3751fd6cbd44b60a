# Any table of measurements. default.yaml explains the keys.
task: forecasting

# Keys of BiLstmAttnForecasterConfig.
model:
  window: 24
  encoder_size: 32
  dense_size: 64
  dropout: 0.1
  fallback: true # towards the last value or season, at each step ahead where the network does not beat it
  train_share: 0.7 # the rest is left to test on

mixed_precision: false # a change is often under a hundredth of its value

stages:
  - epochs: 20
    min_steps: 300
    batch_size: 128
    learning_rate: 0.004
    warmup_steps: 30
    decay_share: 0.8
    weight_decay: 0.1
    validations: 20
    patience: 20
