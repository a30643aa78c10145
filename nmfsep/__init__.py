"""Non-negative matrix factorization for speech.

Matrices are (features, frames). Audio is (samples,) or (channels, samples).
"""

from nmfsep.engine import (
    Closeness,
    Fixed,
    Free,
    Penalty,
    Smoothness,
    Sparsity,
    Spread,
    divergence,
    fit,
)
from nmfsep.errors import InputError
from nmfsep.files.audio import read_audio, write_audio
from nmfsep.models.plain import nmf
from nmfsep.signals.spectrogram import istft, stft
from nmfsep.tasks.scoring import score

__all__ = [
    "Closeness",
    "Fixed",
    "Free",
    "InputError",
    "Penalty",
    "Smoothness",
    "Sparsity",
    "Spread",
    "divergence",
    "fit",
    "istft",
    "nmf",
    "read_audio",
    "score",
    "stft",
    "write_audio",
]
