"""Articles in, headlines out, with what editors ask for: suggestions, a length limit, an opening."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .batching import in_batches
from .choosing import consensus, finish
from .cleaning import clean
from .free_generation import make_guards, search_settings
from .language import language_fault, main_script
from .loading import TextPredictor
from .modeling_bilstm_attn import IGNORED, BiLstmAttnForConditionalGeneration
from .search import beam_search
from .tokenization_bilstm_attn import BiLstmAttnTokenizer

MAX_SUGGESTIONS = 20
MAX_ARTICLE_CHARS = 2_000_000

_REUSE_PENALTY = 0.5  # log-probability, for each earlier search that wrote the token
_TOO_ALIKE = 0.7


class Suggestion(NamedTuple):
    headline: str
    score: float  # the geometric mean of its tokens' probabilities, from 0 to 1


def _alike(a: str, b: str) -> bool:
    return a in b or b in a or SequenceMatcher(None, a, b).quick_ratio() > _TOO_ALIKE


@dataclass(repr=False)
class HeadlineWriter(TextPredictor):
    model: BiLstmAttnForConditionalGeneration
    tokenizer: BiLstmAttnTokenizer

    task, unit = "headlines", "article"
    model_class, tokenizer_class = BiLstmAttnForConditionalGeneration, BiLstmAttnTokenizer

    def _belong_together(self) -> bool:
        pairs = zip(self.model.get_spellings(), self.tokenizer.spellings(), strict=False)
        return super()._belong_together() and all(not ours or ours == theirs.rstrip(b"\0") for ours, theirs in pairs)

    @cached_property
    def _script(self) -> str:
        commonest = range(3, min(len(self.tokenizer), 67))  # in the titles that it learnt from
        return main_script(self.tokenizer.decode(list(commonest), skip_special_tokens=True))  # type: ignore[arg-type]

    def objection(self, article: str) -> str:
        if len(article) > MAX_ARTICLE_CHARS:
            return f"the article is over the limit of {MAX_ARTICLE_CHARS:,} characters"
        if not any(map(str.isalnum, text := clean(article))):
            return "the article is empty or missing"
        fault = language_fault(text[: 2 * self.tokenizer.model_max_length], self._script)
        return f"the article is {fault}" if fault else ""

    def write(
        self,
        articles: Iterable[str],
        max_chars: int | None = None,
        prefix: str = "",
        check: bool = True,
        **options: Any,
    ) -> list[str]:
        """One headline for each article, in order. `options` go to `generate()`.

        With `check`, an article that has an `objection` is a `ValueError`.
        """
        headlines = []
        for batch in self._batches(articles, check):
            opening = self._prefix(prefix, batch)
            ids = self.model.generate(**batch, max_chars=max_chars, decoder_input_ids=opening, **options)
            headlines += self.tokenizer.batch_decode(ids, skip_special_tokens=True)
        return headlines

    def suggest(
        self, articles: Iterable[str], num: int = 5, max_chars: int | None = None, prefix: str = "", check: bool = True
    ) -> list[list[Suggestion]]:
        """For each article, `num` headlines that differ from one another, best first; fewer if it has no more."""
        if not 1 <= num <= MAX_SUGGESTIONS:
            raise ValueError(f"num must be from 1 to {MAX_SUGGESTIONS}")
        results: list[list[Suggestion]] = []
        for batch in self._batches(articles, check):
            work = partial(self._suggest, num, max_chars, self._prefix(prefix, batch))
            results += in_batches(batch["input_ids"], batch["attention_mask"].bool(), work)
        return results

    def _suggest(
        self, num: int, max_chars: int | None, prefix: Tensor | None, _rows: list[int], ids: Tensor, mask: Tensor
    ) -> list[list[Suggestion]]:
        """Search again and again, each time steering away from the words already used."""
        model = self.model
        config, _ = model._prepare_generation_config(None)  # type: ignore[misc]
        guards = make_guards(model, ids, mask, None if prefix is None else prefix[:1], max_chars, config)
        settings = search_settings(config, guards[0], max_chars)
        encoded = model.encoder(ids, mask)
        penalties = torch.zeros(len(ids), model.config.vocab_size, device=ids.device)
        chosen: list[dict[str, list[int]]] = [{} for _ in guards]
        for _ in range(3 * num):
            found = beam_search(model, encoded, guards, settings, penalties)
            for row, candidates in enumerate(finish(model, encoded if max_chars else None, guards, found)):
                best = candidates[consensus(guards[row], candidates)]
                penalties[row, best.ids[:-1]] += _REUSE_PENALTY
                for headline, _ in [best, *candidates] if len(chosen[row]) < num else []:
                    text = guards[row].spell(headline).text
                    if not any(_alike(text, other) for other in chosen[row]):
                        chosen[row][text] = headline
                        break
            if min(map(len, chosen)) == num:
                break

        start = len(guards[0].prefix_ids) - 1
        rows = [
            torch.tensor(guard.prefix_ids[1:] + headline, dtype=torch.long)
            for guard, some in zip(guards, chosen, strict=True)
            for headline in [*some.values(), *[[]] * (num - len(some))]
        ]
        labels = pad_sequence(rows, batch_first=True, padding_value=IGNORED).view(len(ids), num, -1).to(ids.device)
        totals = model.log_probabilities(labels, model.start(encoded, num, max_chars))[..., start:].sum(-1)
        scores = (totals / (labels[..., start:] != IGNORED).sum(-1)).exp().tolist()
        return [
            sorted(map(Suggestion, [guard.opening.text + text for text in some], row), key=lambda one: -one.score)
            for guard, some, row in zip(guards, chosen, scores, strict=True)
        ]

    def _batches(self, articles: Iterable[str], check: bool) -> Iterator[Any]:
        for chunk in self._chunks(articles, check):
            yield self.tokenizer(chunk, padding=True, truncation=True, return_tensors="pt").to(self.model.device)

    def _prefix(self, prefix: str, batch: Any) -> Tensor | None:
        if not prefix.strip():
            return None
        ids = self.tokenizer(text_target=prefix, add_special_tokens=False)["input_ids"]
        if prefix[-1].isspace():  # cleaning would drop it
            ids.append(self.tokenizer.convert_tokens_to_ids(" "))
        return torch.tensor([ids] * len(batch["input_ids"]), device=self.model.device)
