"""The device and precision of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState

from ..sharing import device, is_launched


def precision_for(on: torch.device, mixed: bool) -> str:
    """Always named, or `accelerate launch`'s own setting would override a recipe that needs it off."""
    if not mixed:
        return "no"
    if on.type == "cuda":
        return "fp16"
    return "bf16" if any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16")) else "no"


@contextmanager
def _own_state() -> Iterator[None]:
    """accelerate keeps one precision and device for a whole process, and has no public way to set them aside."""
    states = [AcceleratorState._shared_state, *[PartialState._shared_state] * (not is_launched())]
    before = [dict(state) for state in states]
    try:
        for state in states:
            state.clear()
        yield
    finally:
        for state, values in zip(states, before, strict=True):
            state.clear()
            state.update(values)


@contextmanager
def accelerated(mixed_precision: bool, seed: int) -> Iterator[Accelerator]:
    """One device for this process. accelerate's shared state and torch's random numbers are put back afterwards."""
    on = device()
    # Told to keep to the CPU, accelerate would wait for the processes that a batch system's WORLD_SIZE names.
    keep_to_cpu = on.type == "cpu" and (is_launched() or torch.accelerator.is_available())
    with _own_state(), torch.random.fork_rng([on] if on.type == "cuda" else []):
        torch.manual_seed(seed)
        yield Accelerator(mixed_precision=precision_for(on, mixed_precision), cpu=keep_to_cpu, dynamo_backend="no")
