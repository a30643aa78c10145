"""From the two halves of a fitted model to the share of each bin that is kept as speech."""

import numpy as np

from nmfsep.models.settings import Settings
from nmfsep.signals.levels import dip_depth

DIP_SPAN = 2  # seconds in which speech has at least one dip


def wiener_mask(
    speech: np.ndarray, noise: np.ndarray, exponent: float = 1, floor: float = 0
) -> np.ndarray:
    """The speech's share of each bin, from two power spectrograms. Where both are 0, it is 0."""
    speech, noise = speech**exponent, noise**exponent
    return floor + (1 - floor) * speech / (speech + noise + np.finfo(speech.dtype).tiny)


def spare_clean_speech(mask: np.ndarray, powers: np.ndarray, settings: Settings) -> np.ndarray:
    """Open a mask that would remove more than the recording's noise can account for.

    The noise bases take something from any recording, even a clean one. But a steady noise would
    fill the dips between words: the deeper they are, the less power the mask may remove.
    """
    depth = dip_depth(powers, max(settings.frames(DIP_SPAN), 2), settings.window // settings.hop)
    allowed = powers.sum() * 10 ** (-2 * max(depth - settings.clean_depth, 0) / 10)
    removed = np.vdot((1 - mask) ** 2, powers)
    return mask if removed <= allowed else 1 - (1 - mask) * np.sqrt(allowed / removed)
