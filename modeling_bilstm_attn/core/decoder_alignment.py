"""Where in the article a headline has been copying from, worked out from the tokens alone.

It needs no earlier attention weights, so training can run a whole headline in one call.
Shapes: B articles, K headlines for each, T steps, S positions.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from .layers import shift

ALIGNMENT_FEATURES = 8
_LONGEST_MATCH = 4


def track(source_ids: Tensor, ids: Tensor, match: Tensor, used: Tensor) -> tuple[Tensor, Tensor]:
    """Follow `ids` [B, K, T] through `source_ids` [B, S], from the last step's `match` and `used` [B, K, S].

    Returns both for every step, [B, K, T, S]. `match` is how many of the headline's latest tokens end at a
    position. `used` is 1 where the headline has had that token, and 2 where it has had it with its neighbour.
    """
    matches, uses = [], []
    for same in (ids[..., None] == source_ids[:, None, None]).unbind(2):
        match = same * (1 + shift(match, 1)).clamp(max=_LONGEST_MATCH)
        used = torch.maximum(used, torch.maximum(match.clamp(max=2), 2 * shift((match > 1).to(match.dtype), -1)))
        matches.append(match)
        uses.append(used)
    return torch.stack(matches, 2), torch.stack(uses, 2)


def describe(match: Tensor, used: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """From `track`'s results, [..., S]: weights on where the last token came from, and features [..., 8, S]."""
    weights = match.float() ** 3
    weights = weights / weights.sum(-1, keepdim=True).clamp(min=1)
    before = F.pad(weights, (24, 0)).cumsum(-1)
    two, six = before[..., 22:-2], before[..., 18:-6]  # the weight that many places back, or more
    continues = shift(match, 1)
    features = [
        *(continues > length for length in range(3)),
        shift(weights, 1),
        two - six,  # a few words on
        six - before[..., :-24],  # later in the sentence
        used > 0,
        used > 1,
    ]
    return weights.to(dtype), torch.stack([feature.to(dtype) for feature in features], -2)
