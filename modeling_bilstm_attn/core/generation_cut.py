"""The cut style behind `generate()`."""

from itertools import islice
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from transformers import GenerationConfig
from transformers.generation import GenerateBeamEncoderDecoderOutput

from .batching import in_batches
from .search_cut_choice import Cutter, Headline, Limits
from .generation_request import SEARCH_OPTIONS, Request, as_tensor, new_tokens, openings

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model

_REPORTS = {"return_dict_in_generate", "output_scores", "output_logits", "output_attentions", "output_hidden_states"}
CUT_OPTIONS = SEARCH_OPTIONS | _REPORTS | {"use_cache"}


def make_cutter(
    model: "Model", ids: Tensor, mask: Tensor, prefix: Tensor | None, max_chars: int | None, config: GenerationConfig
) -> Cutter:
    starts = openings(model, prefix, len(ids), max_chars)
    limits = Limits(max_chars, len(starts[0]) + new_tokens(config, starts[0]) - 2)
    return Cutter(model, ids, mask, [opening[1:] for opening in starts], limits)


def generate_cuts(model: "Model", request: Request) -> Any:
    assert request.ids is not None
    assert request.mask is not None
    config, count, prefix = request.config, request.config.num_return_sequences, request.prefix

    def work(rows: list[int], ids: Tensor, mask: Tensor) -> list[list[Headline]]:
        cutter = make_cutter(model, ids, mask, None if prefix is None else prefix[rows], request.max_chars, config)
        found = [list(islice(headlines, count)) for headlines in cutter.headlines()]
        return [some + some[-1:] * (count - len(some)) for some in found]

    headlines = [one for some in in_batches(request.ids, request.mask, work) for one in some]
    start, eos = model.config.decoder_start_token_id, model.config.eos_token_id
    sequences = as_tensor([[start, *one.ids, eos] for one in headlines], request.ids, config.pad_token_id)
    if not config.return_dict_in_generate:
        return sequences
    scores = torch.tensor([one.score for one in headlines], device=sequences.device).log()
    return _report(model, request, sequences, scores, len(openings(model, prefix, len(request.ids), None)[0]))


def _report(model: "Model", request: Request, sequences: Tensor, scores: Tensor, opening: int) -> Any:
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
