"""`generate()`: reads its arguments, and hands them to the style that serves them."""

from typing import Any

from torch import Tensor
from transformers import GenerationConfig

from .engine_torch import TorchEngine
from .generation_cut import CUT_OPTIONS, generate_cuts
from .generation_free import generate_freely
from .generation_request import Request
from .modeling_network import HeadlineNetwork


def generate(
    model: HeadlineNetwork,
    inputs: Tensor | None,
    generation_config: GenerationConfig | None,
    style: str | None,
    max_chars: int | None,
    guarantees: bool | None,
    kwargs: dict[str, Any],
) -> Any:
    request, engine = Request.of(model, inputs, generation_config, max_chars, guarantees, kwargs), TorchEngine(model)
    if engine.traits.choose_style(style) == "free":
        return generate_freely(engine, request)
    foreign = request.beyond(CUT_OPTIONS) - {"encoder_outputs"}
    if foreign and style:
        raise ValueError(f"{min(foreign)} is for the free style")
    return generate_freely(engine, request) if foreign else generate_cuts(engine, request)
