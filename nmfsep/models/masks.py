"""From the two halves of a fitted model to the share of each bin that is kept as speech."""

import numpy as np
from numpy.typing import ArrayLike

from nmfsep.errors import InputError
from nmfsep.models.settings import MaskSettings
from nmfsep.signals.levels import dip_depth

DIP_SPAN = 2  # seconds in which speech has at least one dip


def wiener_mask(
    speech: ArrayLike, noise: ArrayLike, exponent: float = 1, floor: float = 0
) -> np.ndarray:
    """The speech's share of each bin, from two power spectrograms.

    An `exponent` under 1 softens the mask. It runs from `floor`, where there is no speech, to 1.
    """
    if np.iscomplexobj(speech) or np.iscomplexobj(noise):
        raise InputError("a mask is made from powers: give np.abs(stft)**2")
    with np.errstate(all="ignore"):  # infinity, and the NaN of 0 / 0, both mean no speech
        share = 1 / (1 + np.divide(noise, speech) ** exponent)
    return floor + (1 - floor) * np.fmax(share, 0)


def spare_clean_speech(mask: np.ndarray, powers: np.ndarray, settings: MaskSettings) -> np.ndarray:
    """Open a mask that would remove more than the recording's noise can account for.

    The noise bases take something from any recording, even a clean one. But a steady noise would
    fill the dips between words: the deeper they are, the less power the mask may remove.
    """
    depth = dip_depth(powers, max(settings.frames(DIP_SPAN), 2), settings.window // settings.hop)
    allowed = powers.sum() * 10 ** (-2 * max(depth - settings.clean_depth, 0) / 10)
    removed = np.vdot((1 - mask) ** 2, powers)
    return mask if removed <= allowed else 1 - (1 - mask) * np.sqrt(allowed / removed)
