"""What the one training loop needs to know of each task."""

from .classification import ClassificationTask
from .forecasting import ForecastingTask
from .headlines import HeadlineTask
from .task import Task

TASKS: dict[str, type[Task]] = {
    "headlines": HeadlineTask,
    "classification": ClassificationTask,
    "forecasting": ForecastingTask,
}
