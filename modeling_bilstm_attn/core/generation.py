"""`generate()`: reads its arguments, and hands them to the style that serves them."""

from typing import TYPE_CHECKING, Any

from torch import Tensor
from transformers import GenerationConfig

from .configuration_bilstm_attn import NO_CUTS, STYLES
from .generation_cut import CUT_OPTIONS, generate_cuts
from .generation_free import generate_freely
from .generation_request import Request

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model


def check_style(model: "Model", style: str | None) -> str:
    """`style`, or else the model's own."""
    if style not in (None, *STYLES):
        raise ValueError(f"style must be {' or '.join(STYLES)}, not {style!r}")
    if style == "cut" and not model.cut_decoder:
        raise ValueError(NO_CUTS)
    return style or model.config.style


def generate(
    model: "Model",
    inputs: Tensor | None,
    generation_config: GenerationConfig | None,
    style: str | None,
    max_chars: int | None,
    guarantees: bool | None,
    kwargs: dict[str, Any],
) -> Any:
    request = Request.of(model, inputs, generation_config, max_chars, guarantees, kwargs)
    if check_style(model, style) == "free":
        return generate_freely(model, request)
    foreign = request.beyond(CUT_OPTIONS) - {"encoder_outputs"}
    if foreign and style:
        raise ValueError(f"{min(foreign)} is for the free style")
    return generate_freely(model, request) if foreign else generate_cuts(model, request)
