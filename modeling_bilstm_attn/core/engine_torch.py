"""The searches' engine on torch, on whichever device the model is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .batching import SHAPE_STEP, in_batches
from .engine_steps import STEPS
from .modeling_network import HeadlineNetwork
from .search_engine import Engine, Job, T


class TorchEngine(Engine):
    shape_step = SHAPE_STEP

    def __init__(self, network: HeadlineNetwork) -> None:
        self.network, self.traits = network, network.traits()

    @torch.no_grad()
    def run(self, step: str, *inputs: Any) -> Sequence[Any]:
        device = self.network.device
        moved = (torch.tensor(one, device=device) if isinstance(one, np.ndarray) else one for one in inputs)
        results: Sequence[Any] = STEPS[step](self.network, *moved)
        return results

    def numpy(self, array: Tensor) -> NDArray[Any]:
        return array.cpu().numpy()

    def in_batches(self, jobs: Sequence[Job], work: Callable[[Sequence[Job]], Sequence[T]]) -> list[T]:
        return in_batches(jobs, [len(job.article) for job in jobs], self.network.device, work)
