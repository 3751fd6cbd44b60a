"""The forecaster. Shapes: B windows, W window, C columns, H horizon."""

from dataclasses import dataclass
from typing import Any

import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.utils import ModelOutput

from .card import Blurb
from .configuration_bilstm_attn import BaseConfig
from .layers import BiLstm, Lstm
from .layers_attention import AttentionPooling
from .modeling_base import BiLstmAttnPreTrainedModel

MAX_STEPS = 2000
_LOSSES = {"mse": F.mse_loss, "mae": F.l1_loss}


@strict
class BiLstmAttnForecasterConfig(BaseConfig):
    """Sizes and choices for `BiLstmAttnForPrediction`.

    Args:
        design: `changes` reads standardised values and their changes with the BiLSTM and attention, and predicts the
            change from the last value. `levels` reads min-max scaled values with a one-way LSTM, and predicts those.
        window: Steps that are read.
        horizon: Steps that are predicted.
        encoder_size: Width of each direction of the LSTM.
        dense_size: Width of the dense layer before the output.
        dropout: Share of the LSTM's features dropped in training.
        loss: `mse` or `mae`.
        train_share: The first part of a file that training may see, validation included.
        fallback: Whether each step ahead leans on a naive forecast, as far as the network did not beat that.
        season: Steps in a cycle, for the naive forecast that repeats the last one. None is a day, a week or a year.
        columns: The inputs' names, the target first. This and the rest are set by training.
        step: The time from one row to the next: seconds, for dates.
        trained_until: The time of the last row that training saw.
        missing_values: The codes for a blank that training was told of.
    """

    model_type = "bilstm-attn-forecaster"

    design: str = "changes"
    window: int = 24
    horizon: int = 1
    encoder_size: int = 32
    dense_size: int = 64
    dropout: float | int = 0.0
    loss: str = "mse"
    train_share: float | int = 0.7
    fallback: bool = False
    season: int | None = None
    columns: list[str] | None = None
    step: float | int = 1
    trained_until: float | int = 0
    missing_values: list[str] | None = None

    @property
    def steps_read(self) -> int:
        """The window or, if it is longer, the season."""
        return max(self.window, self.season or 1)

    def validate_choices(self) -> None:
        self.check(design=("changes", "levels"), loss=tuple(_LOSSES))
        if not (1 <= self.window <= MAX_STEPS and 1 <= self.horizon <= MAX_STEPS):
            raise ValueError(f"window and horizon must be from 1 to {MAX_STEPS}")
        if self.season is not None and not 1 <= self.season <= MAX_STEPS:
            raise ValueError(f"season must be from 1 to {MAX_STEPS}")
        if not 0 < self.train_share <= 1:
            raise ValueError("train_share must be above 0 and at most 1")


@dataclass
class PredictionOutput(ModelOutput):
    loss: Tensor | None = None
    predictions: Tensor | None = None  # [B, H], in the target's own units
    attentions: tuple[Tensor, ...] | None = None  # one [B, W]
    network_predictions: Tensor | None = None  # [B, H], before any fallback


def _filled(values: Tensor) -> Tensor:
    """[B, W, C] with each blank replaced by the value before it, or at a window's start by the window's first."""
    known = ~values.isnan()
    steps = torch.arange(values.shape[1], device=values.device)[:, None]
    return values.gather(1, torch.maximum((known * steps).cummax(1).values, known.int().argmax(1, keepdim=True)))


def _spread(values: Tensor) -> Tensor:
    """The root mean square of each column, or 1 where that is nothing."""
    spread = values.square().nanmean(0).sqrt()
    return spread.where(spread > 0, 1)


class BiLstmAttnForPrediction(BiLstmAttnPreTrainedModel):
    """Takes and gives values in their own units, with NaN for a blank: the scaling is part of the weights."""

    config: BiLstmAttnForecasterConfig
    config_class = BiLstmAttnForecasterConfig
    main_input_name = "past_values"
    centre: Tensor
    scale: Tensor
    change_scale: Tensor
    output_scale: Tensor
    network_share: Tensor  # [H], from 0 to 1; the naive forecast has the rest
    seasonal: Tensor  # [H], whether that is the last season rather than the last value

    def __init__(self, config: BiLstmAttnForecasterConfig) -> None:
        super().__init__(config)
        columns, size = len(config.columns or [""]), config.encoder_size
        self.register_buffer("centre", torch.zeros(columns))
        for name, count in (("scale", columns), ("change_scale", columns), ("output_scale", config.horizon)):
            self.register_buffer(name, torch.ones(count))
        self.lstm: nn.Module
        if config.design == "levels":
            self.lstm = Lstm(columns, size)
        else:
            self.lstm, self.pooling = BiLstm(2 * columns, size), AttentionPooling(2 * size)
            size = 4 * size + 2 * columns
        self.output = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(size, config.dense_size),
            nn.ReLU(),
            nn.Linear(config.dense_size, config.horizon),
        )
        if config.fallback:
            self.add_fallback()
        self.post_init()

    def add_fallback(self) -> None:
        """It changes nothing until training sets the shares."""
        self.config.fallback = True
        self.register_buffer("network_share", torch.ones_like(self.output_scale))
        self.register_buffer("seasonal", torch.zeros_like(self.output_scale, dtype=torch.bool))

    def naive_forecasts(self, past_values: Tensor) -> tuple[Tensor, Tensor]:
        """The last value and the last season, each [B, H]. The first stands in where the second is not known."""
        season, target = self.config.season or 1, past_values[..., :1].float()
        last = _filled(target)[:, -1]
        last = last.where(~last.isnan(), self.centre[0]).expand(-1, self.config.horizon)
        cycle = F.pad(target[..., 0], (season, 0), value=torch.nan)[:, -season:]
        repeated = cycle[:, torch.arange(self.config.horizon, device=cycle.device) % season]
        return last, repeated.where(~repeated.isnan(), last)

    def blurb(self) -> Blurb:
        config = self.config
        return Blurb(
            "time-series-forecasting",
            f"Forecasts the first of its `columns` {config.horizon} steps ahead, from its last {config.steps_read}.",
            "from transformers import AutoModelForTimeSeriesPrediction\n\n"
            'model = AutoModelForTimeSeriesPrediction.from_pretrained("{repo}", trust_remote_code=True)\n'
            "print(model(past_values).predictions)  # [windows, steps, columns] to [windows, steps ahead]",
            {"rmse": "RMSE", "mae": "MAE"},
            "in the target's units, over all steps ahead",
        )

    def fit_scaling(self, rows: Tensor, changes: Tensor) -> None:
        """From the training part alone: its `rows` [rows, C], and the target's `changes` [windows, H]."""
        if self.config.design == "levels":
            self.centre[:] = rows.nan_to_num(torch.inf).amin(0)
            self.scale[:] = _spread((rows.nan_to_num(-torch.inf).amax(0) - self.centre)[None])
            self.output_scale[:] = self.scale[0]
        else:
            self.centre[:] = rows.nanmean(0)
            self.scale[:], self.change_scale[:] = _spread(rows - self.centre), _spread(rows.diff(dim=0))
            self.output_scale[:] = _spread(changes)

    def forward(
        self,
        past_values: Tensor,
        labels: Tensor | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
    ) -> PredictionOutput | tuple[Any, ...]:
        """`past_values` [B, W, C] to predictions [B, H] and, given `labels` [B, H], the network's scaled loss."""
        values = _filled(past_values[:, -self.config.window :].float())
        values = values.where(~values.isnan(), self.centre)
        levels, weights = (values - self.centre) / self.scale, None
        if self.config.design == "levels":
            features, base = self.checkpointed(self.lstm, levels.to(self.dtype))[0][:, -1], self.centre[0]
        else:
            # Other columns count from their mean in the window, or a season that training lacks would mislead.
            levels = torch.cat([levels[..., :1], levels[..., 1:] - levels[..., 1:].mean(1, keepdim=True)], -1)
            changes = values.diff(dim=1, prepend=values[:, :1]) / self.change_scale
            x = torch.cat([levels, changes], -1).asinh().to(self.dtype)  # rain and the like have long tails
            mask = torch.ones_like(x[..., 0], dtype=torch.bool)
            states = self.checkpointed(self.lstm, x, mask.sum(1, keepdim=True))
            attended, weights = self.pooling(states, mask)
            features, base = torch.cat([attended, states[:, -1], x[:, -1]], -1), values[:, -1, :1]
        scaled = self.output(features).float()

        loss = None
        if labels is not None:
            known, wanted = ~labels.isnan(), ((labels - base) / self.output_scale).float().nan_to_num()
            loss = (_LOSSES[self.config.loss](scaled, wanted, reduction="none") * known).sum() / known.sum().clamp(
                min=1
            )
        attentions = (weights,) if output_attentions and weights is not None else None
        predictions = network = base + scaled * self.output_scale
        if self.config.fallback:
            last_value, last_season = self.naive_forecasts(past_values)
            predictions = last_season.where(self.seasonal, last_value).lerp(network, self.network_share.float())
        output = PredictionOutput(loss, predictions, attentions, network if self.config.fallback else None)
        return output.to_tuple() if return_dict is False else output


BiLstmAttnForecasterConfig.register_for_auto_class()
BiLstmAttnForPrediction.register_for_auto_class("AutoModelForTimeSeriesPrediction")
