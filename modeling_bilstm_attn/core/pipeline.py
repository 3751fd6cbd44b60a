"""`pipeline("summarization", model=…)`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from transformers import Pipeline

from .generation_text import write_texts
from .text_chunks import checked, in_chunks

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

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not hasattr(self.tokenizer, "intake"):
            raise ValueError("transformers has no summarization pipeline, and this one needs a bilstm-attn tokenizer")

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        if options.pop("truncation", True) is False:
            raise ValueError("articles are always cut to the model's window")
        return {}, options, {}

    def preprocess(self, input_: Any, **unused: Any) -> dict[str, Any]:
        return {"articles": input_}

    def _forward(self, input_tensors: dict[str, Any], **options: Any) -> Any:
        articles = input_tensors["articles"]
        headlines = write_texts(self.model, self.tokenizer, articles, **options)
        each = len(headlines) // len(articles)
        return [headlines[start : start + each] for start in range(0, len(headlines), each)]

    def postprocess(self, model_outputs: Any, **unused: Any) -> list[Summaries]:
        return [[{"summary_text": text} for text in group] for group in model_outputs]

    def _stream(self, items: Iterable[Any], options: dict[str, Any]) -> Iterator[Summaries]:
        objection = self.tokenizer.intake.objection if options.pop("check", True) else None  # type: ignore[union-attr]
        for chunk in in_chunks(checked(map(_article, items), objection, "article")):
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
