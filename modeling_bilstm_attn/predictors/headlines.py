"""Articles in, headlines out, with what editors ask for: suggestions, a length limit, an opening."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..core.batching import in_batches
from ..core.text_cleaning import clean, restore
from ..core.generation import check_style
from ..core.text_language import language_fault, main_script
from .base import TextPredictor
from ..core.modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from ..core.search_suggestions import Suggestion, suggest_cuts, suggest_freely
from ..core.tokenization_bilstm_attn import BiLstmAttnTokenizer

MAX_SUGGESTIONS = 20
MAX_ARTICLE_CHARS = 2_000_000


def _as_given(headline: str, article: str, prefix: str) -> str:
    """In the article's own characters, and the prefix's, where the model read simplified ones."""
    given, read = prefix.strip(), clean(prefix, is_article=False) if prefix else ""
    if len(given) == len(read) and headline.startswith(read):
        return given + restore(headline[len(read) :], article)
    return restore(headline, article)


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
        headlines, opening = [], self.prefix_ids(prefix)
        for chunk in self._chunks(articles, check):
            ids = self.model.generate(**self._encode(chunk), max_chars=max_chars, decoder_input_ids=opening, **options)
            texts = self.tokenizer.batch_decode(ids, skip_special_tokens=True)
            each = len(texts) // len(chunk)
            headlines += [_as_given(text, chunk[index // each], prefix) for index, text in enumerate(texts)]
        return headlines

    def suggest(
        self,
        articles: Iterable[str],
        num: int = 5,
        max_chars: int | None = None,
        prefix: str = "",
        check: bool = True,
        style: str | None = None,
    ) -> list[list[Suggestion]]:
        """For each article, `num` headlines that differ from one another, best first; fewer if it has no more."""
        if not 1 <= num <= MAX_SUGGESTIONS:
            raise ValueError(f"num must be from 1 to {MAX_SUGGESTIONS}")
        suggest = suggest_cuts if check_style(self.model, style) == "cut" else suggest_freely
        results, opening = [], self.prefix_ids(prefix)

        def work(_rows: list[int], ids: Tensor, mask: Tensor) -> list[list[Suggestion]]:
            return suggest(self.model, ids, mask, num, opening, max_chars)

        for chunk in self._chunks(articles, check):
            batch = self._encode(chunk)
            for article, some in zip(
                chunk, in_batches(batch.input_ids, batch.attention_mask.bool(), work), strict=True
            ):
                results.append([Suggestion(_as_given(text, article, prefix), score) for text, score in some])
        return results

    def _encode(self, articles: list[str]) -> Any:
        return self.tokenizer(articles, padding=True, truncation=True, return_tensors="pt").to(self.model.device)

    def prefix_ids(self, prefix: str) -> Tensor | None:
        """[1, T], for `decoder_input_ids`."""
        if not prefix.strip():
            return None
        ids = self.tokenizer(text_target=prefix, add_special_tokens=False)["input_ids"]
        if prefix[-1].isspace():  # cleaning would drop it
            ids.append(self.tokenizer.convert_tokens_to_ids(" "))
        return torch.tensor([ids], device=self.model.device)
