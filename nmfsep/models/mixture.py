"""What every separation model shares: ``X ~ speech + noise``, a slow noise, a toll on speech."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_opening

from nmfsep.engine import ConcaveSparsity, Fixed, Free, Node, Penalty, fit
from nmfsep.engine.fitting import free_factors
from nmfsep.errors import InputError
from nmfsep.models.settings import Settings
from nmfsep.signals.smoothing import hats
from nmfsep.signals.spectrogram import RATE

FLOOR_QUANTILE = 0.3
PEAK_SPAN = 1  # seconds: a shorter rise in level is not the background's
HARMONIC_BLUR = 3  # bands
SPEECH_START = 0.25  # of the recording's mean


class Source(NamedTuple):
    """One side of the model: its formula, the parts worth looking at, and its own penalties.

    A part's name starts with H if its columns are frames. Otherwise its rows are bands.
    """

    formula: Node
    factors: Mapping[str, Node]
    penalties: Sequence[Penalty] = ()
    versions: Sequence[Node] = ()  # if the formula is their mean, each gets an equation of its own
    against_noise: Callable[[Node], Sequence[Penalty]] = lambda Wn: ()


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


def quiet_level(X: np.ndarray) -> np.ndarray:
    """A column: the power that each band is above most of the time."""
    position = int(FLOOR_QUANTILE * X.shape[1])
    return np.partition(X, position, axis=1)[:, position, None]


def noise_floor(X: np.ndarray, settings: Settings) -> Floor:
    """The level that X is above most of the time.

    Speech comes and goes; noise stays. The gain follows the background as it grows louder or
    quieter, as when a fan starts: it is the frames' log level with its short peaks cut off.
    """
    span = max(int(settings.frames(PEAK_SPAN)), 1)
    background = grey_opening(np.log(X).mean(axis=0), span)
    gain = np.exp(background - np.median(background))[None]
    return Floor(quiet_level(X / gain), gain)


def intrusions(X: np.ndarray, floor: Floor, speech: Node, settings: Settings) -> np.ndarray:
    """The part of the mean spectrum that is above the floor, yet too loud to be speech.

    Birdsong comes and goes as speech does, so the floor misses it, and whichever side starts
    nearer to it keeps it. Speech's usual spectrum is scaled to match X below 2 kHz.
    """
    rises = np.maximum(X.mean(axis=1) - 2 * floor.spectrum[:, 0] * floor.gain.mean(), 1e-9)
    ratios = gaussian_filter1d(rises, HARMONIC_BLUR) / speech.value.mean(axis=1)
    allowed = settings.headroom * np.median(ratios[: 2000 * settings.window // RATE])
    return (rises * np.maximum(1 - allowed / ratios, 0))[:, None]


def slow_activations(start: np.ndarray, frames: int, span: float) -> Node:
    """``A @ B``: activations that are free only at knots `span` frames apart."""
    B = hats(frames, span)
    A = Free(np.broadcast_to(start, (len(start), frames)) @ B.T / B.sum(axis=1))
    return A if span <= 1 else A @ Fixed(B)


def noise_source(
    X: np.ndarray,
    floor: Floor,
    speech: Node,
    settings: Settings,
    rng: np.random.Generator,
    known: np.ndarray | None,
) -> Source:
    """``Wn @ Hn``, starting at the noise floor. Wn is free unless it is `known`."""
    spectrum, gain = floor
    if known is None:
        spectra = spectrum * rng.lognormal(0, 0.5, (len(spectrum), settings.noise_bases))
        # The other bases are left for the background.
        spectra[:, ::4] += 4 * intrusions(X, floor, speech, settings)
        Wn: Node = Free(spectra)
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
    noise = noise_source(X, floor, speech.formula, settings, rng, known_noise)
    tolls = [toll(X, floor, speech.formula, settings)] if settings.toll else []
    versions = speech.versions or [speech.formula]
    penalties = [*tolls, *speech.penalties, *speech.against_noise(noise.factors["Wn"])]
    with np.errstate(all="ignore"):  # an overflow is reported below
        costs = fit(
            *[(X, version + noise.formula, 1 / len(versions)) for version in versions],
            penalties=penalties,
            # By the whole formula, so that the first version is not ahead of the others.
            order=free_factors(speech.formula, noise.formula, *(term.node for term in penalties)),
            beta=settings.beta,
            iterations=settings.iterations,
            update=settings.update,
            tolerance=0,
        )
    if not np.isfinite(costs[-1]):
        raise InputError("the fit ran away to infinity: lower its weights or its iterations")
    factors = {name: node.value for name, node in {**speech.factors, **noise.factors}.items()}
    return Decomposition(speech.formula.value, noise.formula.value, factors, costs)
