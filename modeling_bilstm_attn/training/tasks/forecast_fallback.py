"""How far to trust the network at each step ahead, against the better naive forecast. Arrays are [origins, horizon]."""

import numpy as np
from numpy.typing import NDArray

from ...evaluation.forecasts import Values

_FOLDS = 5
_FOLDS_TO_WIN = 3  # one storm must not decide, nor a calm spell in which nothing beats the last value
_LEAST_GAIN = 0.1  # of the squared error; smaller gains seldom outlast the season that they were found in


def season_is_better(truths: Values, last_value: Values, last_season: Values) -> NDArray[np.bool_]:
    misses = [np.nansum(np.square(naive - truths), 0) for naive in (last_season, last_value)]
    better: NDArray[np.bool_] = misses[0] < misses[1]
    return better


def network_shares(truths: Values, network: Values, naive: Values) -> Values:
    """From 0, the naive forecast, to 1, the network's. The origins are in order, and the network never saw them."""
    needed, proposed = np.nan_to_num(truths - naive), np.where(np.isnan(truths), 0, network - naive)
    least_squares = (proposed * needed).sum(0) / np.square(proposed).sum(0).clip(min=np.finfo(float).tiny)
    shares = least_squares.clip(0, 1)
    gains = np.square(needed) - np.square(needed - shares * proposed)
    folds_won = np.sum([fold.sum(0) > 0 for fold in np.array_split(gains, _FOLDS)], 0)
    worth_it = gains.sum(0) > _LEAST_GAIN * np.square(needed).sum(0)
    return np.where(worth_it & (folds_won >= _FOLDS_TO_WIN), shares, 0)
