"""What every separation model shares: ``X ~ speech + noise``, a slow noise, a toll on speech."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening

from nmfsep.engine import ConcaveSparsity, Fixed, Free, Node, Penalty, fit
from nmfsep.models.settings import Settings
from nmfsep.signals.smoothing import hats

FLOOR_QUANTILE = 0.3
PEAK_SPAN = 1  # seconds: a shorter rise in level is not the background's
SPEECH_START = 0.25  # of the recording's mean


class Source(NamedTuple):
    """One side of the model: its formula, the parts worth looking at, and its own penalties.

    A part's name starts with W if its rows are bands, and with H if its columns are frames.
    """

    formula: Node
    factors: Mapping[str, Node]
    penalties: Sequence[Penalty] = ()


class Decomposition(NamedTuple):
    """A fitted model: the two power spectrograms, and the factors that make them."""

    speech: np.ndarray
    noise: np.ndarray
    factors: dict[str, np.ndarray]
    costs: np.ndarray


def noise_floor(X: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """A spectrum (column) and a gain (row) whose product X is above most of the time.

    Speech comes and goes; noise stays. The gain follows the background as it grows louder or
    quieter, as when a fan starts: it is the frames' log level with its short peaks cut off.
    """
    span = max(int(settings.frames(PEAK_SPAN)), 1)
    background = grey_opening(np.log(X).mean(axis=0), span)
    gain = np.exp(background - np.median(background))[None]
    position = int(FLOOR_QUANTILE * X.shape[1])
    return np.partition(X / gain, position, axis=1)[:, position, None], gain


def slow_activations(start: np.ndarray, frames: int, span: float) -> Node:
    """``A @ B``: activations that are free only at knots `span` frames apart."""
    B = hats(frames, span)
    A = Free(np.broadcast_to(start, (len(start), frames)) @ B.T / B.sum(axis=1))
    return A if span <= 1 else A @ Fixed(B)


def noise_source(
    X: np.ndarray, settings: Settings, rng: np.random.Generator, known: np.ndarray | None = None
) -> Source:
    """``Wn @ Hn``, starting at the noise floor. Wn is free unless it is `known`."""
    floor, gain = noise_floor(X, settings)
    if known is None:
        Wn: Node = Free(floor * rng.lognormal(0, 0.5, (len(X), settings.noise_bases)))
    else:
        Wn = Fixed(known * (floor.mean() / known.mean(axis=0)))
    start = np.repeat(gain / Wn.shape[1], Wn.shape[1], axis=0)
    Hn = slow_activations(start, X.shape[1], settings.frames(settings.noise_span))
    return Source(Wn @ Hn, {"Wn": Wn, "Hn": Hn})


def toll(X: np.ndarray, speech: Node, settings: Settings) -> Penalty:
    """A price on speech, so that whatever both sides could explain goes to the noise.

    It grows with the level as the divergence does, so it weighs the same in loud and quiet places.
    Its weight falls as the noise floor sinks below the recording's level.
    """
    spectrum, gain = noise_floor(X, settings)
    floor = spectrum * gain
    noisiness = 2 * np.sqrt(floor).mean() / np.sqrt(X).mean()  # about 1 for a steady noise alone
    weight = settings.toll * noisiness**settings.adaptation
    offset = settings.toll_offset * floor
    return ConcaveSparsity(speech, weight, offset=offset, beta=min(settings.beta, 1))


def decompose(X: np.ndarray, speech: Source, noise: Source, settings: Settings) -> Decomposition:
    """Fit ``X ~ speech + noise``."""
    tolls = [toll(X, speech.formula, settings)] if settings.toll else []
    costs = fit(
        (X, speech.formula + noise.formula),
        penalties=[*tolls, *speech.penalties, *noise.penalties],
        beta=settings.beta,
        iterations=settings.iterations,
        update=settings.update,
        tolerance=0,
    )
    factors = {name: node.value for name, node in {**speech.factors, **noise.factors}.items()}
    return Decomposition(speech.formula.value, noise.formula.value, factors, costs)
