"""A text as `forward` may be given it: ids, embeddings or both. Shapes: B texts, S positions."""

import torch
from torch import Tensor


def ids_and_mask(
    input_ids: Tensor | None, attention_mask: Tensor | None, inputs_embeds: Tensor | None, pad: int
) -> tuple[Tensor, Tensor]:
    """Each [B, S]. Embeddings alone get ids that are all padding, and without a mask every position counts."""
    if input_ids is None:
        if inputs_embeds is None:
            raise ValueError("pass input_ids or inputs_embeds")
        ids = inputs_embeds.new_full(inputs_embeds.shape[:2], pad, dtype=torch.long)
        return ids, torch.ones_like(ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
    if inputs_embeds is not None and inputs_embeds.shape[:2] != input_ids.shape:
        raise ValueError("inputs_embeds must have one vector for each of input_ids")
    return input_ids, input_ids != pad if attention_mask is None else attention_mask.bool()
