"""What the one training loop needs to know of each task."""

from .classification import ClassificationTask
from .forecasting import ForecastingTask
from .headlines import HeadlineTask
from .task import Task

TRAINERS: dict[str, type[Task]] = {task.name: task for task in (HeadlineTask, ClassificationTask, ForecastingTask)}
