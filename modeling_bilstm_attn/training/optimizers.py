"""A stage's optimizer."""

from typing import Any

import torch
from torch import nn
from torch.optim.adadelta import adadelta

from .recipe import Stage

_TABLE_ROWS = 2000


class RowAdadelta(torch.optim.Adadelta):
    """Leaves alone the rows of a large table that have no gradient, which is most of the work at a batch of ten."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        settings = {key: group[key] for key in ("lr", "rho", "eps", "weight_decay", "maximize")}
        for weight in group["params"]:
            state = self.state[weight]
            if not state:
                state |= {
                    "step": torch.zeros(()),
                    **{key: torch.zeros_like(weight) for key in ("square_avg", "acc_delta")},
                }
            whole = weight, weight.grad, state["square_avg"], state["acc_delta"]
            rows = weight.grad.norm(dim=1).nonzero()[:, 0] if weight.dim() == 2 and len(weight) > _TABLE_ROWS else None
            used = whole if rows is None else [tensor[rows] for tensor in whole]
            adadelta([used[0]], [used[1]], [used[2]], [used[3]], [state["step"]], foreach=False, **settings)
            for tensor, some in zip(whole, used, strict=True) if rows is not None else ():
                tensor[rows] = some


def new_optimizer(model: nn.Module, stage: Stage) -> torch.optim.Optimizer:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    lr, weight_decay = stage.learning_rate, stage.weight_decay
    if stage.optimizer == "rmsprop":
        return torch.optim.RMSprop(parameters, lr, alpha=0.9, eps=1e-7, weight_decay=weight_decay)
    if stage.optimizer == "adadelta":
        return RowAdadelta(parameters, lr, weight_decay=weight_decay)
    if stage.optimizer == "adam":
        return torch.optim.Adam(parameters, lr, weight_decay=weight_decay, fused=True)
    return torch.optim.AdamW(parameters, lr, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
