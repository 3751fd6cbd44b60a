"""Articles in, headlines out, with what editors ask for: suggestions, a length limit, an opening."""

import shutil
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ..core import search_headlines
from ..core.search_engine import Engine, Job, Order, Traits
from ..core.search_headlines import SETTINGS, make_order
from ..core.search_suggestions import Suggestion
from ..core.text_articles import Intake, as_given
from ..core.text_chunks import MAX_SUGGESTIONS
from ..hub.pulling import GRAPHS, find_model, model_type
from ..locations import DEFAULT_MODEL
from ..runtime.engine import OnnxEngine, open_engine
from ..tasks import TASKS
from .base import TextPredictor


class HeadlineWriter(TextPredictor):
    """Runs on ONNX Runtime if there are graphs that fit, until `model` or `tokenizer` is used; then on torch."""

    task, unit = "headlines", "article"
    _onnx: OnnxEngine | None = None
    _folder: tuple[Path, str | Path]  # and the name by which it was opened

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer

    @classmethod
    def from_pretrained(cls, name: str | Path = DEFAULT_MODEL, revision: str | None = None) -> Self:
        folder = find_model(name, revision)
        return cls.on_graphs(folder, name) or cls.load_with_torch(folder, name)

    @classmethod
    def on_graphs(cls, folder: Path, name: str | Path) -> Self | None:
        if model_type(folder) != TASKS[cls.task].model_type or not (engine := open_engine(folder)):
            return None
        writer = cls.__new__(cls)
        writer._onnx, writer._folder = engine, (folder.absolute(), name)
        return writer

    @cached_property
    def on_torch(self) -> "HeadlineWriter":
        """The same model on torch. Using it leaves this writer on ONNX Runtime."""
        return self.load_with_torch(*self._folder) if self._onnx else self

    @cached_property
    def model(self) -> Any:
        return self.on_torch.model

    @cached_property
    def tokenizer(self) -> Any:
        return self.on_torch.tokenizer

    @property
    def _graphs(self) -> OnnxEngine | None:
        """Whoever holds the model or the tokenizer may change it, and the graphs would not follow."""
        return None if vars(self).keys() & {"model", "tokenizer"} else self._onnx

    @property
    def runs_on_torch(self) -> bool:
        return not self._graphs

    def _belong_together(self) -> bool:
        pairs = zip(self.model.get_spellings(), self.tokenizer.spellings(), strict=False)
        return super()._belong_together() and all(not ours or ours == theirs.rstrip(b"\0") for ours, theirs in pairs)

    def save_pretrained(self, folder: str | Path) -> None:
        """With the exported graphs, if it is running on its folder's own."""
        if not (graphs := self._graphs):
            return super().save_pretrained(folder)
        self.on_torch.save_pretrained(folder)
        if graphs.folder == self._folder[0] / GRAPHS != Path(folder, GRAPHS).absolute():
            shutil.copytree(graphs.folder, Path(folder, GRAPHS), dirs_exist_ok=True, copy_function=shutil.copyfile)

    @property
    def _intake(self) -> Intake:
        if graphs := self._graphs:
            return graphs.intake
        intake: Intake = self.tokenizer.intake
        return intake

    @property
    def traits(self) -> Traits:
        traits: Traits = graphs.traits if (graphs := self._graphs) else self.model.traits()
        return traits

    def objection(self, article: str) -> str:
        return self._intake.objection(article)

    def prepare(
        self, articles: Sequence[str], max_chars: int | None, prefix: str, **settings: Any
    ) -> tuple[Engine, list[Job], Order]:
        """What the searches in `core` take."""
        engine: Engine
        if graphs := self._graphs:
            engine, saved, ids = graphs, graphs.settings, graphs.encode(articles)
        else:
            from ..core.engine_torch import TorchEngine

            engine, saved = TorchEngine(self.model), self.model.search_settings()
            ids = self.tokenizer(list(articles), truncation=True)["input_ids"]
        opening = self._intake.prefix_ids(prefix)
        return (
            engine,
            [Job(one, opening) for one in ids],
            make_order(engine.traits, saved | settings, [opening], max_chars),
        )

    def write(
        self,
        articles: Iterable[str],
        max_chars: int | None = None,
        prefix: str = "",
        check: bool = True,
        style: str | None = None,
        **options: Any,
    ) -> list[str]:
        """One headline for each article, in order. `options` go to `generate()`.

        With `check`, an article that has an `objection` is a `ValueError`.
        """
        headlines: list[str] = []
        for chunk in self._chunks(articles, check):
            if self._graphs and options.keys() <= {*SETTINGS}:
                found = search_headlines.write(*self.prepare(chunk, max_chars, prefix, **options), style)
                headlines += (as_given(*pair, prefix) for pair in zip(found, chunk, strict=True))
            else:
                from ..core.generation_text import write_texts

                parts = self.on_torch if self._graphs else self
                headlines += write_texts(
                    parts.model, parts.tokenizer, chunk, prefix, max_chars=max_chars, style=style, **options
                )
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
        results = []
        for chunk in self._chunks(articles, check):
            found = search_headlines.suggest(*self.prepare(chunk, max_chars, prefix), style, num)
            for article, some in zip(chunk, found, strict=True):
                results.append([Suggestion(as_given(text, article, prefix), score) for text, score in some])
        return results
