"""`generate()` from text to text, for the pipeline and `HeadlineWriter`."""

from typing import Any

import torch

from .text_articles import as_given


def write_texts(model: Any, tokenizer: Any, articles: list[str], prefix: str = "", **options: Any) -> list[str]:
    """`options` go to `generate()`. Each article's headlines follow one another."""
    batch = tokenizer(articles, padding=True, truncation=True, return_tensors="pt").to(model.device)
    if opening := tokenizer.intake.prefix_ids(prefix):
        options["decoder_input_ids"] = torch.tensor([opening], device=model.device)
    options.setdefault("tokenizer", tokenizer)  # for stop_strings
    texts = tokenizer.batch_decode(model.generate(**batch, **options), skip_special_tokens=True)
    each = len(texts) // len(articles)
    return [as_given(text, articles[index // each], prefix) for index, text in enumerate(texts)]
