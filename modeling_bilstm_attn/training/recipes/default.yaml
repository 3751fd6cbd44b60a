task: headlines # or classification, or forecasting

# Keys of BiLstmAttnConfig. With --from, the model's own are kept.
model:
  vocab_size: 14000 # at most; a small corpus gets fewer
  output_vocab_size: 4096
  embedding_size: 160
  encoder_size: 128
  hidden_size: 192
  decoder_size: 320
  attention_size: 96
  dropout: 0.25
  token_dropout: 0.15
  max_source_length: 384
  # has_cuts: false leaves out the cut decoder

style: null # cut or free, saved with the model; by default cut, or with --from the model's own

# Keys of transformers' GenerationConfig, saved with the model.
generation:
  num_beams: 4

freeze_vectors: false # whether --vectors stay as they are
mixed_precision: true # float16 on CUDA, and bfloat16 on a CPU that has it in hardware

# Each stage starts from the best model so far.
stages:
  - epochs: 11
    min_steps: 400 # a small corpus gets more epochs
    time_share: 1 # of --max-minutes, against the other stages
    batch_size: 32 # for each process
    cuda_batch_size: 128 # in its place on a GPU
    first_window: 64 # tokens of each article at first; this grows to max_source_length
    optimizer: adamw # or adam, adadelta, rmsprop
    learning_rate: 0.006
    warmup_steps: 60
    decay_share: 0.8 # the rate falls to zero over this last part of the stage
    weight_decay: 0.1
    max_grad_norm: 1.0 # 0 turns clipping off
    validations: 10 # evenly spaced
    patience: 4 # stop after this many that improve neither the scores nor the loss
