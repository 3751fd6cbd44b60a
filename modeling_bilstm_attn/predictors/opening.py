"""Opens a model of any task."""

from pathlib import Path

from .labels import Classifier
from .series import Forecaster
from .headlines import HeadlineWriter
from .base import find_model, model_type

AnyPredictor = HeadlineWriter | Classifier | Forecaster


def open_any(name: str | Path, revision: str | None = None) -> AnyPredictor:
    folder = find_model(name, revision)
    for kind in (Classifier, Forecaster):
        if kind.model_class.config_class.model_type == model_type(folder):
            return kind.from_folder(folder, name)
    return HeadlineWriter.from_folder(folder, name)
