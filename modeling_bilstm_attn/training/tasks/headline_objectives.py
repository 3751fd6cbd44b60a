"""What a stage of headline training minimises. Shapes: B articles, K headlines for each, T steps."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...encoder import EncoderOutput
from ...evaluation.rouge import rouge_scores
from ...headlines import HeadlineWriter
from ...modeling_bilstm_attn import IGNORED, NO_LIMIT
from ...rules import Rules

_LIMITED_SHARE = 0.4
_MEAN_SLACK = 5
_SAMPLES = 4
_REWARD_WEIGHT = 40.0
_ENDING_WEIGHT = 0.015
_WORST_ENDING = -5.0
_FAULT_COST = 0.05
_TEMPERATURE = 0.7


class Likelihood(nn.Module):
    """Cross-entropy on the editors' titles. Some are given a limit just above their length, to teach `max_chars`."""

    def __init__(self, writer: HeadlineWriter) -> None:
        super().__init__()
        self.model, self.tokenizer = writer.model, writer.tokenizer

    def forward(self, input_ids: Tensor, labels: Tensor) -> dict[str, Tensor]:
        cache = self.model.start(self.model.encoder(input_ids), max_chars=self._limits(labels))
        return {"loss": -self.model.log_probabilities(labels[:, None], cache).sum() / (labels != IGNORED).sum()}

    def _limits(self, labels: Tensor) -> Tensor:
        if not self.training:
            return torch.full_like(labels[:, 0], NO_LIMIT)
        lengths = self.model.count_characters(labels.clamp(min=0)).sum(-1)
        draws = torch.rand(2, len(labels), device=labels.device)
        slack = (-_MEAN_SLACK * (1 - draws[0]).log()).long()
        return torch.where(draws[1] < _LIMITED_SHARE, lengths + slack, NO_LIMIT)


class ExpectedRouge(Likelihood):
    """Adds REINFORCE on sampled headlines' ROUGE, against the mean of an article's samples (Paulus et al. 2018)."""

    def __init__(self, writer: HeadlineWriter) -> None:
        super().__init__(writer)
        self.judge = copy.deepcopy(writer.model).requires_grad_(False)

    def forward(self, input_ids: Tensor, labels: Tensor) -> dict[str, Tensor]:
        encoded, limits = self.model.encoder(input_ids), self._limits(labels)
        samples = self._sample(encoded, limits, labels.shape[1])
        rewards = self._rewards(input_ids, labels, samples, limits) + _ENDING_WEIGHT * self._endings(input_ids, samples)
        both = torch.cat([labels[:, None], samples], 1)
        totals = self.model.log_probabilities(both, self.model.start(encoded, 1 + _SAMPLES, limits)).sum(-1)
        advantages = rewards - rewards.mean(1, keepdim=True)
        loss = -totals[:, 0].sum() / (labels != IGNORED).sum() - _REWARD_WEIGHT * (advantages * totals[:, 1:]).mean()
        return {"loss": loss}

    @torch.no_grad()
    def _sample(self, encoded: EncoderOutput, limits: Tensor, steps: int) -> Tensor:
        """[B, K, steps], with IGNORED after each end."""
        config, source_ids = self.model.config, encoded.input_ids
        self.model.decoder.eval()
        cache = self.model.start(encoded, _SAMPLES, limits)
        ids = source_ids.new_full((len(source_ids), _SAMPLES, 1), config.decoder_start_token_id)
        drawn = []
        for _ in range(steps):
            prediction, cache = self.model.step(ids, cache)
            size = prediction.logits.shape[-1]
            # Inverting the running sum is several times faster than torch.multinomial.
            sums = torch.cat(prediction.write_and_copy(), -1).pow(1 / _TEMPERATURE).cumsum(-1)
            picks = torch.searchsorted(sums, torch.rand_like(sums[..., -1:]) * sums[..., -1:])[..., 0]
            ids = torch.where(picks < size, picks, source_ids.gather(1, (picks - size).clamp(min=0)))[..., None]
            drawn.append(ids)
        self.model.decoder.train(self.training)
        samples = torch.cat(drawn, -1)
        return samples.masked_fill(F.pad((samples == config.eos_token_id).cumsum(-1), (1, -1)) > 0, IGNORED)

    @torch.no_grad()
    def _endings(self, input_ids: Tensor, samples: Tensor) -> Tensor:
        """How likely the stage's starting model is to stop there. ROUGE alone rewards tacking on a keyword."""
        judge = self.judge.eval()
        chances = judge.log_probabilities(samples, judge.start(judge.encoder(input_ids), _SAMPLES))
        ends = samples == judge.config.eos_token_id
        return torch.where(ends.any(-1), (chances * ends).sum(-1).clamp(min=_WORST_ENDING), _WORST_ENDING)

    def _rewards(self, input_ids: Tensor, labels: Tensor, samples: Tensor, limits: Tensor) -> Tensor:
        articles, titles, texts = (
            self.tokenizer.backend_tokenizer.decode_batch(ids.clamp(min=0).flatten(0, -2).tolist())
            for ids in (input_ids, labels, samples)
        )
        rooms = limits.repeat_interleave(_SAMPLES).tolist()
        references = [title for title in titles for _ in range(_SAMPLES)]
        scores = rouge_scores([text[:room] for text, room in zip(texts, rooms, strict=True)], references).mean(1) / 100
        rules = [Rules(article) for article in articles]
        faults = [len(text) > rooms[i] or any(rules[i // _SAMPLES].faults(text)) for i, text in enumerate(texts)]
        rewards = torch.tensor(scores, dtype=torch.float32) - _FAULT_COST * torch.tensor(faults)
        return rewards.view(-1, _SAMPLES).to(samples.device)


OBJECTIVES = {"likelihood": Likelihood, "rouge": ExpectedRouge}
