"""Deep NMF as a separation method, for a recording at any rate (chapter 11)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from nmfsep.engine import Free, divergence, fit
from nmfsep.errors import InputError
from nmfsep.models.mixture import Decomposition, quiet_level
from nmfsep.models.network import Weights, stretches
from nmfsep.models.settings import MaskSettings
from nmfsep.models.unfolding import (
    BANDS,
    CENTRES,
    KNEE,
    ROWS,
    TINY,
    unfold,
)
from nmfsep.models.voice import Voice, default_voice
from nmfsep.signals.bands import Bands
from nmfsep.signals.spectrogram import HOP, WINDOW

WEIGHTS_PATH = Path(__file__).with_name("deep.npz")
HIGHEST = (CENTRES > 5500) & (CENTRES < 7300)  # the bands that stand in for those above 8 kHz

Factors = dict[str, np.ndarray]


@dataclass(frozen=True)
class DeepSettings(MaskSettings):
    """The weights were trained for one spectrogram, so its sizes cannot be changed."""

    window: int = field(default=WINDOW, init=False)
    hop: int = field(default=HOP, init=False)
    knee: float = field(default=KNEE, init=False)
    noise_boost: float = 3
    mask_exponent: float = 0.7
    clean_depth: float = float("inf")  # the pauses between barks are deep too
    layers: int = 3
    voice_trust: float = 0.25  # how far D starts towards a voice's timbre


def read_weights(path: str | Path) -> dict[str, np.ndarray]:
    """The arrays in a file that `python -m nmfsep.training` wrote."""
    with np.load(path) as file:
        return {name: array.astype(np.float32) for name, array in file.items()}


@cache
def shipped_weights() -> Weights:
    return read_weights(WEIGHTS_PATH)


def fit_deep(
    X: np.ndarray,
    bands: Bands,
    voices: Sequence[Voice],
    settings: DeepSettings,
    rng: np.random.Generator,
    *,
    weights: Weights | None = None,
) -> Decomposition:
    """Split a power spectrogram X. The costs are the layers' Kullback-Leibler divergences."""
    [voice] = voices
    D = (_timbre(voice) / _timbre(default_voice())).clip(0.1, 10) ** settings.voice_trust
    # The network's bands are the first of any rate's. A low rate leaves the last ones empty.
    heard = np.pad(X[:ROWS], ((0, max(ROWS - len(X), 0)), (0, 0)))
    fits, costs = [], np.zeros(1)
    for span, fade in stretches(X.shape[1]):
        level = heard[:, span].mean()
        part = heard[:, span] / level
        estimates = unfold(weights or shipped_weights(), part, quiet_level(part), D)
        if settings.layers >= len(estimates):
            raise InputError(f"layers must be at most {len(estimates) - 1}, not {settings.layers}")
        estimates = estimates[: settings.layers + 1]
        costs = costs + [level * divergence(part, it.speech + it.noise, 1) for it in estimates]
        found, around = estimates[-1].factors, ((0, 0), (span.start, X.shape[1] - span.stop))
        gains = {"Hex": fade, "Hphi": fade * level, "Hn": fade * level}
        fits.append(found | {k: np.pad(gain * found[k], around) for k, gain in gains.items()})

    factors = _joined(fits, len(X))
    if len(X) > ROWS:
        _fit_above(X, factors)
    return Decomposition(*_sides(factors, slice(None)), factors, costs)


def _joined(fits: list[Factors], rows: int) -> Factors:
    """One model with so many bands. Each stretch brings its own deformed envelopes and noises."""
    every = {name: [each[name] for each in fits] for name in fits[0]}
    spectra = {name: np.hstack(every[name]) for name in ("Wphi", "Wn", "D")}
    return {
        **{name: _resized(W, rows) for name, W in {"Wex": every["Wex"][0], **spectra}.items()},
        "Hex": np.sum(every["Hex"], axis=0),
        **{name: np.vstack(every[name]) for name in ("Hphi", "Hn")},
    }


def _sides(factors: Factors, bands: slice) -> tuple[np.ndarray, np.ndarray]:
    excitation, envelope, noise = (
        factors[f"W{part}"][bands] @ factors[f"H{part}"] for part in ("ex", "phi", "n")
    )
    return excitation * envelope, noise


def _fit_above(X: np.ndarray, factors: Factors) -> None:
    """Scale each band above 8 kHz by how much it holds of the highest bands' speech and noise."""
    rhythms = np.vstack(_sides(factors, slice(ROWS, ROWS + 1))) + TINY
    gains = Free(np.tile(X[ROWS:].mean(axis=1, keepdims=True) / rhythms.sum(axis=0).mean(), 2))
    fit((X[ROWS:], gains @ rhythms), beta=1, iterations=10, update="textbook")
    factors["Wphi"][ROWS:] *= gains.value[:, :1]
    factors["Wn"][ROWS:] *= gains.value[:, 1:]


def _timbre(voice: Voice) -> np.ndarray:
    """A column: the geometric mean of a voice's envelopes."""
    envelopes = BANDS.pool(voice.at(voice.envelopes, BANDS.frequencies))
    return np.exp(np.log(envelopes + 1e-9).mean(axis=1, keepdims=True))


def _resized(matrix: np.ndarray, rows: int) -> np.ndarray:
    """Cut to so many bands, or continued upward with the mean of the highest."""
    added = np.tile(matrix[HIGHEST].mean(axis=0), (max(rows - ROWS, 0), 1))
    return np.vstack([matrix[:rows], added])
