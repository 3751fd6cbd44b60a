"""The textbook decoder. Shapes as in `decoder_copy.py`."""

import torch
from torch import Tensor, nn

from .configuration_bilstm_attn import BiLstmAttnConfig
from .decoder_copy import Prediction, Source, State
from .encoder import EncoderOutput
from .layers import Lstm, run_lstm
from .layers_attention import Attention, masked_softmax


class ClassicDecoder(nn.Module):
    """Fed its own previous distribution, in training too, and never the token that was chosen. It cannot copy."""

    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        self.attention = Attention(config, config.decoder_size, 2 * config.encoder_size)
        self.feedback = nn.Linear(config.vocab_size, config.hidden_size)
        self.lstm = Lstm(2 * config.encoder_size + config.hidden_size, config.decoder_size)
        self.output_vocab_size = config.vocab_size
        self.output = nn.Linear(config.decoder_size, config.vocab_size)

    def read(self, encoded: EncoderOutput) -> Source:
        states = encoded.last_hidden_state
        return Source(encoded.input_ids, encoded.mask, states, (self.attention.keys(states),))

    def start(self, source: Source, headlines: int) -> State:
        widths = self.lstm.hidden_size, self.lstm.hidden_size, self.output_vocab_size
        return tuple(source.states.new_zeros(source.ids.shape[0], headlines, width) for width in widths)

    def forward(
        self, embeddings: nn.Embedding, source: Source, ids: Tensor, room: Tensor, state: State
    ) -> tuple[Prediction, State]:
        h, c, distribution = state
        dtype = source.states.dtype
        steps = []
        for _ in range(ids.shape[-1]):
            attention = masked_softmax(self.attention(h, source.keys[0]).relu(), source.mask)  # [B, K, S]
            inputs = torch.cat([attention.to(dtype) @ source.states, self.feedback(distribution.to(dtype)).relu()], -1)
            _, h, c = run_lstm(self.lstm, inputs, h, c)
            logits = self.output(h)
            distribution = logits.float().softmax(-1)
            steps.append((logits, attention, h))
        logits, attention, hidden = (torch.stack(part, 2).flatten(1, 2) for part in zip(*steps, strict=True))
        return Prediction(logits, torch.zeros_like(attention[..., :1]), attention, hidden), (h, c, distribution)
