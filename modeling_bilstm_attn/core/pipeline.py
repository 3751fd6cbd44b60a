"""`pipeline("summarization", model=…, trust_remote_code=True)`."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from transformers import Pipeline

from .batching import CHUNK
from ..predictors.headlines import HeadlineWriter

Summaries = list[dict[str, str]]


def _article(item: Any) -> Any:
    if not isinstance(item, Mapping):
        return item
    if len(columns := [name for name in ("article", "text") if name in item]) != 1:
        raise ValueError(f"pass the column of articles, as in dataset['text']; this dataset has {', '.join(item)}")
    return item[columns[0]]


class SummarizationPipeline(Pipeline):
    """Takes `style`, `max_chars`, `prefix` and the options of `generate()`. It batches by itself."""

    _load_tokenizer: Any = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]

    @cached_property
    def _writer(self) -> HeadlineWriter:
        return HeadlineWriter(self.model, self.tokenizer)  # type: ignore[arg-type]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        if options.pop("truncation", True) is False:
            raise ValueError("articles are always cut to the model's window")
        return {}, options, {}

    def preprocess(self, input_: Any, **unused: Any) -> dict[str, Any]:
        return {"articles": [_article(item) for item in input_]}

    def _forward(self, input_tensors: dict[str, Any], **options: Any) -> Any:
        articles = input_tensors["articles"]
        headlines = self._writer.write(articles, **options)
        each = len(headlines) // len(articles)
        return [headlines[start : start + each] for start in range(0, len(headlines), each)]

    def postprocess(self, model_outputs: Any, **unused: Any) -> list[Summaries]:
        return [[{"summary_text": text} for text in group] for group in model_outputs]

    def _stream(self, items: Iterable[Any], options: dict[str, Any]) -> Iterator[Summaries]:
        remaining = iter(items)
        while chunk := list(islice(remaining, CHUNK)):
            yield from self.run_single(chunk, {}, options, {})

    def __call__(
        self, inputs: Any, *unused: Any, num_workers: Any = None, batch_size: Any = None, **options: Any
    ) -> Any:
        """A list for a string or a list of them. A dataset or a generator gives an iterator, with a list for each."""
        options = self._forward_params | self._sanitize_parameters(**options)[1]
        if isinstance(inputs, str):
            return next(self._stream([inputs], options))
        results = self._stream(inputs, options)
        if isinstance(inputs, list | tuple):
            return [group if len(group) > 1 else group[0] for group in results]
        return results
