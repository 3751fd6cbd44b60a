model: {vocab_size: 12000}
generation: {num_beams: 4}
stages:
  - {epochs: 10, learning_rate: 0.004, optimizer: muon, warmup_steps: 60, decay_share: 0.6, weight_decay: 0.05}
