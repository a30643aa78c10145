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


class Floor(NamedTuple):
    """The noise floor, as a product."""

    spectrum: np.ndarray  # a column
    gain: np.ndarray  # a row


def noise_floor(X: np.ndarray, settings: Settings) -> Floor:
    """The level that X is above most of the time.

    Speech comes and goes; noise stays. The gain follows the background as it grows louder or
    quieter, as when a fan starts: it is the frames' log level with its short peaks cut off.
    """
    span = max(int(settings.frames(PEAK_SPAN)), 1)
    background = grey_opening(np.log(X).mean(axis=0), span)
    gain = np.exp(background - np.median(background))[None]
    position = int(FLOOR_QUANTILE * X.shape[1])
    return Floor(np.partition(X / gain, position, axis=1)[:, position, None], gain)


def slow_activations(start: np.ndarray, frames: int, span: float) -> Node:
    """``A @ B``: activations that are free only at knots `span` frames apart."""
    B = hats(frames, span)
    A = Free(np.broadcast_to(start, (len(start), frames)) @ B.T / B.sum(axis=1))
    return A if span <= 1 else A @ Fixed(B)


def noise_source(
    floor: Floor, settings: Settings, rng: np.random.Generator, known: np.ndarray | None
) -> Source:
    """``Wn @ Hn``, starting at the noise floor. Wn is free unless it is `known`."""
    spectrum, gain = floor
    if known is None:
        Wn: Node = Free(spectrum * rng.lognormal(0, 0.5, (len(spectrum), settings.noise_bases)))
    else:
        Wn = Fixed(known * (spectrum.mean() / known.mean(axis=0)))
    start = np.repeat(gain / Wn.shape[1], Wn.shape[1], axis=0)
    Hn = slow_activations(start, gain.size, settings.frames(settings.noise_span))
    return Source(Wn @ Hn, {"Wn": Wn, "Hn": Hn})


def toll(X: np.ndarray, floor: Floor, speech: Node, settings: Settings) -> Penalty:
    """A price on speech, so that whatever both sides could explain goes to the noise.

    It grows with the level as the divergence does, so it weighs the same in loud and quiet places.
    Its weight falls as the noise floor sinks below the recording's level.
    """
    level = floor.spectrum * floor.gain
    noisiness = 2 * np.sqrt(level).mean() / np.sqrt(X).mean()  # about 1 for a steady noise alone
    weight = settings.toll * noisiness**settings.adaptation
    offset = settings.toll_offset * level
    return ConcaveSparsity(speech, weight, offset=offset, beta=min(settings.beta, 1))


def decompose(
    X: np.ndarray,
    speech: Source,
    settings: Settings,
    rng: np.random.Generator,
    known_noise: np.ndarray | None = None,
) -> Decomposition:
    """Fit ``X ~ speech + noise``. The noise's spectra are free, unless they are given."""
    floor = noise_floor(X, settings)
    noise = noise_source(floor, settings, rng, known_noise)
    tolls = [toll(X, floor, speech.formula, settings)] if settings.toll else []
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
