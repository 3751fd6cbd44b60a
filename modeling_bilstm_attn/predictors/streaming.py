"""Results for a stream of rows, in order and in flat memory, on one process or several."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

from datasets_scripts.rows import Row

from ..core.text_chunks import CHUNK, in_chunks
from ..sharing import count, rank, share
from .base import TextPredictor

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[Sequence[str]], Sequence[T]]


class Stream:
    """A row with no usable text keeps its place, with None for its result, and is logged and counted."""

    def __init__(self, predictor: TextPredictor) -> None:
        self._predictor = predictor
        self.rows = self.failures = 0

    def map(self, work: Work[T], rows: Iterable[Row]) -> Iterator[tuple[Row, T | None]]:
        with tqdm(unit=f" {self._predictor.unit}s", delay=2, disable=rank() > 0) as bar:
            for chunk in in_chunks(rows, CHUNK * count(), lambda row: len(row.article)):
                faults = [row.fault or self._predictor.objection(row.article) for row in chunk]
                results = iter(
                    share(work, [row.article for row, fault in zip(chunk, faults, strict=True) if not fault])
                )
                for row, fault in zip(chunk, faults, strict=True):
                    if fault and rank() == 0:
                        logger.error("bilstm-attn: %s: %s", row.place, fault)
                    self.rows, self.failures = self.rows + 1, self.failures + bool(fault)
                    yield row, None if fault else next(results)
                bar.update(len(chunk))


def results_for_scoring(predictor: TextPredictor, work: Work[T], texts: Sequence[str]) -> list[T | None]:
    """A text that the model cannot take gets None, unless most are like that."""
    stream = Stream(predictor)
    rows = (Row(f"{predictor.unit} {number}", {}, article=text) for number, text in enumerate(texts, 1))
    results = [result for _, result in stream.map(work, rows)]
    if 2 * stream.failures > stream.rows:
        raise ValueError(f"this model cannot take {stream.failures} of the {stream.rows} {predictor.unit}s")
    return results
