"""The optimizers that a recipe can name."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from .recipe import Stage

_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_MOMENTUM = 0.95
_NARROWEST_MATRIX = 32


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum (Jordan et al. 2024) for hidden matrices, and AdamW for the rest.

    `torch.optim.Muon` takes matrices alone, and always works in bfloat16, which most CPUs emulate slowly.
    """

    def __init__(self, model: nn.Module, lr: float, weight_decay: float) -> None:
        super().__init__(_trainable(model), lr, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        self._matrices = [p for p in _trainable(model) if p.ndim == 2 and min(p.shape) > _NARROWEST_MATRIX]
        self._matrices = [p for p in self._matrices if p not in tables]
        self._dtype = torch.bfloat16 if has_fast_bfloat16(next(model.parameters()).device) else torch.float32

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        lr, weight_decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        a, b, c = _NEWTON_SCHULZ
        for matrix in self._matrices:
            if matrix.grad is None:
                continue
            if not (state := self.state[matrix]):
                state["momentum"] = torch.zeros_like(matrix)
            x = matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            tall = x.shape[0] > x.shape[1]
            x = (x / x.norm().clamp(min=1e-7)).to(self._dtype)
            x = x.T if tall else x
            for _ in range(5):
                gram = x @ x.T
                x = a * x + (b * gram + c * gram @ gram) @ x
            # Scaled to the size of an AdamW step, so that one learning rate serves both.
            matrix.mul_(1 - lr * weight_decay).add_(x.T if tall else x, alpha=-0.2 * lr * max(x.shape) ** 0.5)
            matrix.grad = None  # AdamW passes over it
        return super().step(closure)


def _trainable(model: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


def make_optimizer(model: nn.Module, stage: Stage) -> torch.optim.Optimizer:
    lr, weight_decay = stage.learning_rate, stage.weight_decay
    if stage.optimizer == "muon":
        return Muon(model, lr, weight_decay)
    if stage.optimizer == "rmsprop":
        return torch.optim.RMSprop(_trainable(model), lr, alpha=0.9, eps=1e-7, weight_decay=weight_decay)
    return torch.optim.AdamW(_trainable(model), lr, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
