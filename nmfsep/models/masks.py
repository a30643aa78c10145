"""From the two halves of a fitted model to the share of each bin that is kept as speech."""

import math

import numpy as np

from nmfsep.models.mixture import Decomposition
from nmfsep.models.settings import Settings

DIP_SPAN = 2  # seconds in which speech has at least one dip


def wiener_mask(
    speech: np.ndarray, noise: np.ndarray, exponent: float = 1, floor: float = 0
) -> np.ndarray:
    """The speech's share of each bin, from two power spectrograms. Where both are 0, it is 0."""
    speech, noise = speech**exponent, noise**exponent
    return floor + (1 - floor) * speech / (speech + noise + np.finfo(speech.dtype).tiny)


def speech_mask(X: np.ndarray, fitted: Decomposition, settings: Settings) -> np.ndarray:
    """The mask that a fitted model gives. X has unit mean.

    The noise bases take something from any recording, even a clean one. But a steady noise would
    fill the dips between words, so where those are deep the fitted noise is hardly believed.
    """
    stretches = np.array_split(X.mean(axis=0), X.shape[1] // settings.frames(DIP_SPAN) + 1)
    depth = -10 * math.log10(np.median([stretch.min() for stretch in stretches]))
    belief = 10 ** (-2 * max(depth - settings.clean_depth, 0) / 10)  # 2 dB less for each dB
    noise = belief * settings.noise_boost * fitted.noise
    return wiener_mask(fitted.speech, noise, settings.mask_exponent, settings.mask_floor)
