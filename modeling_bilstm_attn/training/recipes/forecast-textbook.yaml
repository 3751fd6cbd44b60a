# Two lags, min-max scaling, a one-way LSTM and a small dense layer.
task: forecasting
model:
  design: levels
  window: 2
  encoder_size: 27
  dense_size: 15
  dropout: 0.5
  loss: mae
  train_share: 0.7

mixed_precision: false

stages:
  - {epochs: 50, batch_size: 72, optimizer: adam, learning_rate: 0.001, max_grad_norm: 0, validations: 25, patience: 25}
