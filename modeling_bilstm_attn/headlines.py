"""Articles in, headlines out, with what editors ask for: suggestions, a length limit, an opening."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .choosing import consensus, finish
from .generation import by_length, make_guards, search_settings
from .modeling_bilstm_attn import IGNORED, BiLstmAttnForConditionalGeneration
from .search import beam_search
from .tokenization_bilstm_attn import BiLstmAttnTokenizer

DEFAULT_MODEL = str(Path(__file__).parent / "pretrained")
MAX_SUGGESTIONS = 20

_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_CHUNK = 512
_REUSE_PENALTY = 0.5  # log-probability, for each earlier search that wrote the token
_TOO_ALIKE = 0.7


class Suggestion(NamedTuple):
    headline: str
    score: float  # the geometric mean of its tokens' probabilities, from 0 to 1


def _alike(a: str, b: str) -> bool:
    return a in b or b in a or SequenceMatcher(None, a, b).quick_ratio() > _TOO_ALIKE


@dataclass(repr=False)
class HeadlineWriter:
    model: BiLstmAttnForConditionalGeneration
    tokenizer: BiLstmAttnTokenizer

    @classmethod
    def from_pretrained(cls, folder: str | Path = DEFAULT_MODEL) -> Self:
        """Open a saved folder. Anything but a whole model is a `ValueError`."""
        if not Path(folder).is_dir():
            raise ValueError(f"{folder}: no such model folder")
        if missing := [name for name in _FILES if not (Path(folder) / name).is_file()]:
            raise ValueError(f"{folder}: not a model folder; it lacks {', '.join(missing)}")
        model_class = BiLstmAttnForConditionalGeneration
        try:
            kind = model_class.config_class.get_config_dict(folder)[0].get("model_type")
            if kind != model_class.config_class.model_type:
                raise ValueError(f"its type is {kind}, not bilstm-attn")
            loaded: Any = model_class.from_pretrained(folder, output_loading_info=True)
            model, report = loaded
            tokenizer = BiLstmAttnTokenizer.from_pretrained(folder)
        except Exception as error:  # a damaged file raises anything: `tokenizers` has no narrower type
            raise ValueError(f"{folder}: cannot open this model: {' '.join(str(error).split())}") from error
        if report["missing_keys"] or report["unexpected_keys"] or len(tokenizer) > model.config.vocab_size:
            raise ValueError(f"{folder}: the weights, the config and the tokenizer do not belong together")
        return cls(model, tokenizer)

    def write(self, articles: Iterable[str], max_chars: int | None = None, prefix: str = "") -> list[str]:
        """One headline for each article, in order."""
        headlines = []
        for batch in self._batches(articles):
            ids = self.model.generate(**batch, max_chars=max_chars, decoder_input_ids=self._prefix(prefix, batch))
            headlines += self.tokenizer.batch_decode(ids, skip_special_tokens=True)
        return headlines

    @torch.inference_mode()
    def suggest(
        self, articles: Iterable[str], num: int = 5, max_chars: int | None = None, prefix: str = ""
    ) -> list[list[Suggestion]]:
        """For each article, `num` headlines that differ from one another, best first; fewer if it has no more."""
        if not 1 <= num <= MAX_SUGGESTIONS:
            raise ValueError(f"num must be from 1 to {MAX_SUGGESTIONS}")
        results: list[list[Suggestion]] = []
        for batch in self._batches(articles):
            ids, mask = batch["input_ids"], batch["attention_mask"].bool()
            opening = self._prefix(prefix, batch)
            found: dict[int, list[Suggestion]] = {}
            for rows, used in by_length(mask):
                some = self._suggest(ids[rows][:, used], mask[rows][:, used], num, max_chars, opening)
                found.update(zip(rows.tolist(), some, strict=True))
            results += (found[row] for row in range(len(ids)))
        return results

    def _suggest(
        self, ids: Tensor, mask: Tensor, num: int, max_chars: int | None, prefix: Tensor | None
    ) -> list[list[Suggestion]]:
        """Search again and again, each time steering away from the words already used."""
        model = self.model
        guards = make_guards(model, ids, mask, None if prefix is None else prefix[:1], max_chars)
        settings = search_settings(model._prepare_generation_config(None)[0], len(guards[0].prefix_ids), max_chars)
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

    def _batches(self, articles: Iterable[str]) -> Iterator[Any]:
        if isinstance(articles, str):
            raise TypeError("pass a list of articles, not one string")
        remaining = iter(articles)
        while chunk := list(islice(remaining, _CHUNK)):
            yield self.tokenizer(chunk, padding=True, truncation=True, return_tensors="pt").to(self.model.device)

    def _prefix(self, prefix: str, batch: Any) -> Tensor | None:
        if not prefix.strip():
            return None
        ids = self.tokenizer(text_target=prefix, add_special_tokens=False)["input_ids"]
        if prefix[-1].isspace():  # cleaning would drop it
            ids.append(self.tokenizer.convert_tokens_to_ids(" "))
        return torch.tensor([ids] * len(batch["input_ids"]), device=self.model.device)
