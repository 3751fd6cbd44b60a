"""The textbook decoder. Shapes as in `decoder_copy.py`."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .configuration_bilstm_attn import BiLstmAttnConfig
from .decoder_copy import Prediction, Source, State
from .encoder import EncoderOutput
from .layers import Lstm, run_lstm
from .layers_attention import Attention, masked_softmax

Product = Callable[[Tensor], Tensor]


class _Tap(torch.autograd.Function):
    """Zeros to add to each step's product. Their gradients give the matrix's, all in one multiplication."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, inputs: list[Tensor], shape: tuple[int, ...]) -> Tensor:
        ctx.inputs = inputs  # filled in as the steps run
        return matrix.new_zeros(()).expand(shape)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:  # [B, T * K, out]
        return grad.mT @ torch.cat(ctx.inputs, -2).to(grad.dtype), None, None


def _stepwise(matrix: Tensor, rows: int, steps: int) -> Product:
    """x [..., rows, in] to x · matrixᵀ, for a matrix [..., out, in] that is used once at each step.

    Left to itself, autograd would write a gradient of the matrix's size at every step, and add them up.
    """
    inputs: list[Tensor] = []
    taps = _Tap.apply(matrix, inputs, (*matrix.shape[:-2], steps * rows, matrix.shape[-2])).split(rows, -2)
    fixed = matrix.detach().mT

    def multiply(x: Tensor) -> Tensor:
        inputs.append(x.detach())
        return x @ fixed + taps[len(inputs) - 1]

    return multiply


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
        return Source(encoded.input_ids, encoded.mask, states, (self.attention.key(states).transpose(1, 2),))

    def start(self, source: Source, headlines: int) -> State:
        widths = self.lstm.hidden_size, self.lstm.hidden_size, self.output_vocab_size
        return tuple(source.states.new_zeros(source.ids.shape[0], headlines, width) for width in widths)

    def forward(
        self, embeddings: nn.Embedding, source: Source, ids: Tensor, room: Tensor, state: State
    ) -> tuple[Prediction, State]:
        h, c, distribution = state
        dtype = source.states.dtype
        attend, feedback, output = self._products(source.states, h.shape[1], ids.shape[-1])
        steps = []
        for _ in range(ids.shape[-1]):
            attention = masked_softmax(self.attention(h, source.keys[0]).relu(), source.mask)  # [B, K, S]
            inputs = torch.cat([attend(attention.to(dtype)), feedback(distribution.to(dtype)).relu()], -1)
            _, h, c = run_lstm(self.lstm, inputs, h, c)
            logits = output(h)
            distribution = logits.float().softmax(-1)
            steps.append((logits, attention, h))
        logits, attention, hidden = (torch.stack(part, 2).flatten(1, 2) for part in zip(*steps, strict=True))
        return Prediction(logits, torch.zeros_like(attention[..., :1]), attention, hidden), (h, c, distribution)

    def _products(self, states: Tensor, headlines: int, steps: int) -> tuple[Product, Product, Product]:
        """The three large multiplications of a step, arranged for a cheap backward pass if there will be one."""
        if not (self.training and torch.is_grad_enabled()):
            return lambda attention: attention @ states, self.feedback, self.output

        def dense(layer: nn.Linear) -> Product:
            if type(layer) is not nn.Linear:  # an adapter, such as LoRA, has taken its place
                return layer
            product = _stepwise(layer.weight.to(states.dtype), len(states) * headlines, steps)
            bias = layer.bias.to(states.dtype)
            return lambda x: product(x.flatten(0, 1)).view(*x.shape[:2], -1) + bias

        return _stepwise(states.mT, headlines, steps), dense(self.feedback), dense(self.output)
