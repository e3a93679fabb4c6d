"""One figure of a run, over any number of rows, kept as a few thousand buckets."""

import math
from typing import Literal, NamedTuple

import numpy as np

MOST_BUCKETS = 16_384
Across = Literal["samples", "seconds"]
_COUNT, _SAMPLES, _SECONDS, _SUM, _LOW, _HIGH = range(6)


class Points(NamedTuple):
    """Each stands for the same number of rows, but for the last. A spike shows in its extremes."""

    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def smoothed(self, share: float) -> np.ndarray:
        """A Gaussian mean whose deviation is `share` of the points. Centred, it never lags."""
        deviation = share * len(self.x)
        if deviation < 0.25:
            return self.mean
        reach = math.ceil(3 * deviation)
        kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
        total, weight = (np.convolve(one, kernel) for one in (self.mean, np.ones(len(self.x))))
        return (total / weight)[reach:-reach]


class Series:
    def __init__(self) -> None:
        self.latest = math.nan
        self._buckets, self._used = np.empty((64, 6)), 0
        self._rows, self._rows_per_bucket = 0, 1

    def extend(self, places: np.ndarray, values: np.ndarray) -> None:
        """`places` is (rows, 2): the samples and the seconds behind each value."""
        self.latest = float(values[-1])
        new = np.column_stack([np.ones(len(values)), places, values, values, values])
        owners = (self._rows + np.arange(len(values))) // self._rows_per_bucket
        self._rows += len(values)
        first = int(owners[0])
        if first < self._used:  # the last bucket still has room
            new, owners = np.vstack([self._buckets[first], new]), np.append(first, owners)
        new = _merged(new, np.searchsorted(owners, np.arange(first, owners[-1] + 1)))
        self._used = first + len(new)
        if self._used > len(self._buckets):
            self._buckets = np.resize(self._buckets, (self._used * 5 // 4, 6))
        self._buckets[first : self._used] = new
        while self._used > MOST_BUCKETS:
            pairs = _merged(self._buckets[: self._used], np.arange(0, self._used, 2))
            self._buckets[: len(pairs)], self._used = pairs, len(pairs)
            self._rows_per_bucket *= 2

    def points(
        self, across: Across, most: int, span: tuple[float, float] = (-math.inf, math.inf)
    ) -> Points:
        """At most `most`, within `span` and one bucket beyond each of its ends."""
        buckets, column = self._buckets[: self._used], _SAMPLES if across == "samples" else _SECONDS
        first, stop = np.searchsorted(buckets[:, column] / buckets[:, _COUNT], span)
        buckets = buckets[max(first - 1, 0) : stop + 1]
        if len(buckets) > most:
            buckets = _merged(buckets, np.arange(0, len(buckets), math.ceil(len(buckets) / most)))
        x, mean = (buckets[:, summed] / buckets[:, _COUNT] for summed in (column, _SUM))
        return Points(x, mean, buckets[:, _LOW].copy(), buckets[:, _HIGH].copy())


def _merged(buckets: np.ndarray, starts: np.ndarray) -> np.ndarray:
    merged = np.add.reduceat(buckets, starts)
    merged[:, _LOW] = np.minimum.reduceat(buckets[:, _LOW], starts)
    merged[:, _HIGH] = np.maximum.reduceat(buckets[:, _HIGH], starts)
    return merged
