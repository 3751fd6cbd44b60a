"""Opens a model of any task."""

from collections.abc import Callable
from pathlib import Path

from ..hub.pulling import find_model, model_type
from ..tasks import TASKS, load
from .base import Predictor
from .headlines import HeadlineWriter


def open_any(
    name: str | Path, revision: str | None = None, before_torch: Callable[[], None] | None = None
) -> Predictor:
    """`before_torch` is called first if the model needs torch."""
    folder = find_model(name, revision)
    if writer := HeadlineWriter.on_graphs(folder, name):
        return writer
    task = next((task for task in TASKS.values() if task.model_type == model_type(folder)), TASKS["headlines"])
    if before_torch:
        before_torch()
    predictor: Predictor = load(task.predictor).load_with_torch(folder, name)
    return predictor
