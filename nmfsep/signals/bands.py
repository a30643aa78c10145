"""Frequency bands: single bins where harmonics are distinct, averages of bins above."""

import numpy as np


class Bands:
    """A grouping of a spectrogram's rows, whose `frequencies` in Hz are evenly spaced from 0.

    A band at frequency f is ``(f / knee)**2`` bins wide, rounded down, and never less than one.
    """

    def __init__(self, frequencies: np.ndarray, knee: float) -> None:
        self.frequencies = frequencies
        starts = [0]
        while starts[-1] < len(frequencies):
            starts.append(starts[-1] + max(int((frequencies[starts[-1]] / knee) ** 2), 1))
        self._starts = np.array(starts[:-1])
        self._widths = np.diff(self._starts, append=len(frequencies))

    @property
    def centres(self) -> np.ndarray:
        """Each band's mean frequency in Hz."""
        return self.pool(self.frequencies[:, None])[:, 0]

    def pool(self, bins: np.ndarray) -> np.ndarray:
        """From one row per bin to one row per band, in float32."""
        sums = np.add.reduceat(bins, self._starts, axis=0)
        return np.ascontiguousarray(sums / self._widths[:, None], np.float32)

    def spread(self, bands: np.ndarray) -> np.ndarray:
        """From one row per band back to one row per bin."""
        return np.repeat(bands, self._widths, axis=0)
