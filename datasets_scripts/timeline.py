"""Times in order, as steps of the file's own calendar, and the times that follow them."""

from datetime import timedelta, timezone
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import Numbers
from .dates import DAY, MONTH, Times

Steps = NDArray[np.int64]

_MONTH_MARKS = (pd.offsets.MonthEnd, pd.offsets.MonthBegin, pd.offsets.BMonthEnd, pd.offsets.BMonthBegin)
# So long a run of the same closed days or hours is taken for a rule, and a shorter one for gaps.
_DAYS_TO_TELL_WEEKENDS, _DAYS_TO_TELL_NIGHTS = 14, 2


def _date(seconds: float) -> pd.Timestamp:
    return pd.Timestamp(round(seconds * 1000), unit="ms")


def _whole(ratio: float, tolerance: float) -> int:
    """The whole number that it is near, or 0."""
    return round(ratio) if abs(ratio - round(ratio)) < tolerance else 0


class Timeline:
    """Steps are months, or a fixed length. Weekends and nights that never have a row are no steps at all."""

    def __init__(self, times: Times) -> None:
        """`times` ascend."""
        self.times, self._kind, self._label = times.values, times.kind, times.label
        self._offsets = np.zeros_like(self.times) if times.offsets is None else times.offsets
        self._local = self.times + self._offsets
        self.dated = times.kind in ("date", "month")
        self.step = float(np.quantile(np.diff(self.times), 0.5, method="lower"))
        self._months = _whole(self.step / MONTH, 0.12) if self.dated else 0
        if self.dated and (days := _whole(self.step / DAY, 0.05)):  # summer time makes a day of 23 hours
            self.step = float(days * DAY)
        self._steps_a_day = _whole(DAY / self.step, 1e-6) if self.dated or times.kind == "clock" else 0
        self._open = self._open_steps()
        self.slots = self._slots()

    def _ticks(self) -> Steps:
        """Each row's steps from the first by the local clock, closed ones included."""
        return np.rint((self._local - self._local[0]) / self.step).astype(np.int64)

    def _open_steps(self) -> Steps | None:
        """Those of the week from the first row that are open, or None if all are."""
        if not 0 < self._steps_a_day <= DAY:
            return None
        days, per_day = np.ptp(self.times) / DAY, self._steps_a_day
        start = int(self._local[0] % DAY // self.step)  # so that a day begins at midnight
        weekday, time = np.divmod((self._ticks() + start) % (7 * per_day), per_day)
        open_days = np.isin(np.arange(7), weekday) | (days < _DAYS_TO_TELL_WEEKENDS)
        open_times = np.isin(np.arange(per_day), time) | (days < _DAYS_TO_TELL_NIGHTS)
        week = np.roll(np.outer(open_days, open_times), -start)
        return None if week.all() else np.flatnonzero(week)

    def _slots(self) -> Steps:
        """Each row's number of steps from the first."""
        if self._open is not None:
            weeks, within = np.divmod(self._ticks(), 7 * self._steps_a_day)
            slots: Steps = weeks * len(self._open) + self._open.searchsorted(within)
            return slots
        apart = np.diff(self.times) / (self._months * MONTH or self.step)
        return np.r_[0, np.rint(apart).clip(max=2**31).astype(np.int64).cumsum()]

    @property
    def season(self) -> int:
        """The steps of a day or, for longer steps, of a week or a year. 1 if there is no such cycle."""
        if self._kind == "short month" or self._months:
            return _whole(12 / (self._months or self.step), 1e-6) or 1
        if self._steps_a_day == 1:
            return 7 if self._open is None else len(self._open)
        if self._open is not None:
            return len(np.unique(self._open % self._steps_a_day))
        return self._steps_a_day or (52 if self.dated and self.step == 7 * DAY else 1)

    def _months_on(self, date: pd.Timestamp, months: int) -> pd.Timestamp:
        recent = [_date(time) for time in self._local[-24:]]
        for mark in _MONTH_MARKS:
            if all(map(mark().is_on_offset, recent)):
                return date + mark(months)
        days = {one.day for one in recent if not one.is_month_end}  # the 30th comes back after February
        return date + pd.DateOffset(months=months, day=days.pop() if len(days) == 1 else date.day)

    def _later(self, local: float, row: int, steps: int) -> pd.Timestamp:
        if steps and self._months:
            return self._months_on(_date(local), self._months * steps)
        if steps and self._open is not None:
            weeks, within = divmod(int(self.slots[row]) + steps, len(self._open))
            steps = weeks * 7 * self._steps_a_day + int(self._open[within] - self._ticks()[row])
        return _date(local + steps * self.step)

    def axis(self, times: Numbers, steps_on: int) -> NDArray[Any]:
        """For a plot: the local times so many steps after those rows' `times`, within the file."""
        later = np.interp(self.slots[self.times.searchsorted(times)] + steps_on, self.slots, self._local)
        return later.astype("datetime64[s]") if self.dated else later

    def spell(self, time: float, steps_on: int = 0) -> str:
        """A row's `time`, or the time so many steps after it, as the file would have it."""
        if self._kind == "number":
            return self._label.replace("{}", f"{time + steps_on * self.step:.14g}")
        if self._kind == "short month":
            year, month = divmod(round(time + steps_on * self.step), 12)
            return f"{year}-{month + 1:02}"
        row = min(int(self.times.searchsorted(time)), len(self.times) - 1)
        offset = float(self._offsets[row])
        date = self._later(time + offset, row, steps_on)
        if self._kind == "clock":
            return str(date.time())
        if self._kind == "month":
            return f"{date:%Y-%m}"
        if self.step >= DAY and date == date.normalize():
            return str(date.date())
        return str(date.tz_localize(timezone(timedelta(seconds=offset))) if offset else date)
