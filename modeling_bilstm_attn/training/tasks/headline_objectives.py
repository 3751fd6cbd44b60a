"""What headline training minimises. Shapes: B articles, T steps."""

import torch
from torch import Tensor, nn

from ...core.modeling_network import IGNORED, HeadlineNetwork
from ...core.search_engine import NO_LIMIT

_LIMITED_SHARE = 0.4
_MEAN_SLACK = 5
_CUT_WEIGHT = 2.0
_TOKENS_A_CUT = 16  # what an example with no title counts as


class Likelihood(nn.Module):
    """Cross-entropy on the titles and their cuts, for each token of the titles."""

    def __init__(self, model: HeadlineNetwork) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, labels: Tensor, **cuts: Tensor) -> dict[str, Tensor]:
        """With a cut decoder, it also takes `cuts` [B, 1, T, 3], and their `weights` and `given` [B]."""
        model, encoded = self.model, self.model.encoder(input_ids)
        total = model.log_probabilities(labels[:, None], model.start(encoded, max_chars=self._limits(labels))).sum()
        if model.cut_decoder:
            seen = cuts["cuts"][..., 2].amax((1, 2)) <= input_ids.shape[1]  # the window may still be growing
            reading = model.cut_decoder.read(encoded, model.spellings)
            scores = model.cut_decoder.score(reading, cuts["cuts"] * seen[:, None, None, None], cuts["given"])
            total = total + _CUT_WEIGHT * (scores.sum((1, 2, 3)) * cuts["weights"]).sum()
        return {"loss": -total / size_of(labels)}

    def _limits(self, labels: Tensor) -> Tensor:
        """Some titles are given a limit just above their length, to teach the free decoder `max_chars`."""
        if not self.training:
            return torch.full_like(labels[:, 0], NO_LIMIT)
        lengths = self.model.count_characters(labels.clamp(min=0)).sum(-1)
        draws = torch.rand(2, len(labels), device=labels.device)
        slack = (-_MEAN_SLACK * (1 - draws[0]).log()).long()
        return torch.where(draws[1] < _LIMITED_SHARE, lengths + slack, NO_LIMIT)


def size_of(labels: Tensor) -> Tensor:
    return (labels != IGNORED).sum() + _TOKENS_A_CUT * (labels[:, 0] == IGNORED).sum()
