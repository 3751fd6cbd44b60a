"""The cut style behind `generate()`."""

from typing import Any

import torch
from torch import Tensor
from transformers.generation import GenerateBeamEncoderDecoderOutput

from .engine_torch import TorchEngine
from .generation_request import SEARCH_OPTIONS, Request, as_tensor
from .modeling_network import HeadlineNetwork
from .search_headlines import write_cuts

_REPORTS = {"return_dict_in_generate", "output_scores", "output_logits", "output_attentions", "output_hidden_states"}
CUT_OPTIONS = SEARCH_OPTIONS | _REPORTS | {"use_cache"}


def generate_cuts(engine: TorchEngine, request: Request) -> Any:
    assert request.ids is not None
    (jobs, order), config, traits = request.jobs(engine.traits), request.config, engine.traits
    headlines = write_cuts(engine, jobs, order, config.num_return_sequences)
    sequences = as_tensor([[traits.start, *one.ids, traits.eos] for one in headlines], request.ids, config.pad_token_id)
    if not config.return_dict_in_generate:
        return sequences
    scores = torch.tensor([one.score for one in headlines], device=sequences.device).log()
    return _report(engine.network, request, sequences, scores, 1 + len(jobs[0].prefix))


def _report(model: HeadlineNetwork, request: Request, sequences: Tensor, scores: Tensor, opening: int) -> Any:
    """A cut has no steps of one token, so what is asked of each step is the free decoder's reading of it."""
    config = request.config
    ids, mask = (part.repeat_interleave(config.num_return_sequences, 0) for part in (request.ids, request.mask))  # type: ignore[union-attr]
    read = model(ids, mask, sequences[:, :-1], output_attentions=True, output_hidden_states=True)
    steps = range(opening - 1, sequences.shape[1] - 1)
    logits = tuple(read.logits[:, step] for step in steps)
    rows = torch.arange(len(sequences), device=sequences.device)[:, None]
    fields: dict[str, Any] = {"beam_indices": torch.where(sequences[:, opening:] == config.pad_token_id, -1, rows)}
    if config.output_scores:
        fields |= {"scores": logits, "sequences_scores": scores}
    if config.output_logits:
        fields["logits"] = logits
    if config.output_attentions:
        fields["cross_attentions"] = tuple((read.cross_attentions[0][:, :, step, None],) for step in steps)
    if config.output_hidden_states:
        fields["encoder_hidden_states"] = read.encoder_hidden_states
        fields["decoder_hidden_states"] = tuple((read.decoder_hidden_states[0][:, step, None],) for step in steps)
    return GenerateBeamEncoderDecoderOutput(sequences, **fields)  # type: ignore[arg-type]
