"""What a power spectrogram says about a recording: its silences, and the dips between words."""

import numpy as np

# Frames this far below the mean power say nothing about the noise.
SILENCE = 1e-6
HUSH = 1e-4  # the same, before the first louder frame and after the last
UNDER_WAY = 0.1  # of the mean power: a fade-in is over
REGION = 16  # rows: enough that a steady noise has no deep dips of its own


def sounding_frames(powers: np.ndarray) -> np.ndarray:
    """Which frames are neither digital silence, nor a hush at either end."""
    levels = powers.mean(axis=0) / powers.mean()
    return _from_first_to_last(levels > HUSH) & (levels > SILENCE)


def dip_depth(powers: np.ndarray, stretch: float, overlap: int) -> float:
    """How many decibels under its mean the power would be, if each region stayed at its lowest.

    The lowest is sought in each `stretch` of frames, and the median stretch is kept. Fades at
    either end are not dips, nor are the frames within `overlap` of a cut to silence.
    """
    sounding = sounding_frames(powers)
    regions = np.add.reduceat(powers, np.arange(0, len(powers), REGION), axis=0)
    levels = regions.sum(axis=0)
    mean = levels[sounding].mean()
    near_silence = np.convolve(~sounding, np.ones(2 * overlap + 1))[overlap:-overlap] > 0
    under_way = _from_first_to_last(levels > UNDER_WAY * mean)
    # A word or two may have no dip inside, and then only the ends can tell.
    inner = regions[
        :, (under_way if under_way.sum() > 0.75 * stretch else sounding) & ~near_silence
    ]
    if not inner.size:
        return 0.0
    stretches = np.array_split(inner, inner.shape[1] // stretch + 1, axis=1)
    dip = np.median([part.min(axis=1).sum() for part in stretches]) / mean
    return float(-10 * np.log10(dip + 1e-12))


def _from_first_to_last(flags: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(flags) & np.logical_or.accumulate(flags[::-1])[::-1]
