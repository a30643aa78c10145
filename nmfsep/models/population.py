"""How envelopes vary between people: a Gaussian over all phones together (chapter 10).

A *shape* is a log envelope on `GRID`, less its mean, since the activations set the level.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmfsep.files.atomic import replacing
from nmfsep.models.voice import Voice

POPULATION_PATH = Path(__file__).with_name("population.npz")
GRID = 400 * (np.geomspace(1, 19, 56) - 1)  # Hz, from 0 to 7200, and closer together low down
STEP = np.log(10) / 20  # shapes are stored in half decibels


class Population(NamedTuple):
    """Many speakers' shapes, (speakers, grid, phones)."""

    speakers: tuple[str, ...]
    sexes: tuple[str, ...]
    phones: tuple[str, ...]
    shapes: np.ndarray

    def save(self, path: Path) -> None:
        contents = self._asdict() | {"shapes": np.round(self.shapes / STEP).astype(np.int16)}
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, **contents)

    @classmethod
    def load(cls, path: Path = POPULATION_PATH) -> "Population":
        with np.load(path) as file:
            speakers, sexes, phones = (tuple(file[name].tolist()) for name in cls._fields[:3])
            return cls(speakers, sexes, phones, centred(file["shapes"] * STEP))


class Prior(NamedTuple):
    """A speaker's shapes are ``mean + directions @ z``, where z is standard normal.

    The directions are a shorter vocal tract, a brighter tilt, then the principal components of
    what those two leave. Each is one standard deviation long.
    """

    phones: tuple[str, ...]
    mean: np.ndarray  # (grid, phones)
    directions: np.ndarray  # (grid, phones, directions)
    coordinates: np.ndarray  # (speakers, directions): the z of those it was learnt from

    def partners(self, voice: Voice) -> list[int]:
        """For each of a voice's envelopes, our phone of that name, or else the most alike."""
        shapes = shapes_of(voice)
        alike = nearest(shapes, recoloured(self.mean, shapes))
        return [
            self.phones.index(phone) if phone in self.phones else guess
            for phone, guess in zip(voice.phones, alike, strict=True)
        ]


def learn_prior(population: Population) -> Prior:
    mean = population.shapes.mean(axis=0)
    rest = (population.shapes - mean).reshape(len(population.shapes), -1)
    # Shortening the tract by a fraction e turns L(f) into L(f - e f), about L(f) - e f L'(f).
    shorter = centred(-GRID[:, None] * np.gradient(mean, GRID, axis=0))
    tilt = centred(np.linspace(0, 1, len(GRID))[:, None] + 0 * mean)
    # A microphone colours all phones alike, so length is read from how they differ.
    probes = [shorter - shorter.mean(axis=1, keepdims=True), tilt]
    amounts, patterns = [], [shorter.ravel(), tilt.ravel()]
    for pattern, probe in zip(patterns, probes, strict=True):
        amounts.append(rest @ probe.ravel() / (pattern @ probe.ravel()))
        rest = rest - np.outer(amounts[-1], pattern)

    components = np.linalg.svd(rest, full_matrices=False).Vh[: len(rest) - 1]
    # Each sign is arbitrary, so fix it: the largest entry is positive.
    components *= np.sign(components.max(axis=1) + components.min(axis=1))[:, None]
    scores = np.column_stack([*amounts, rest @ components.T])
    spreads = scores.std(axis=0, ddof=1)
    directions = np.vstack([*patterns, components]).T * spreads
    return Prior(population.phones, mean, directions.reshape(*mean.shape, -1), scores / spreads)


@cache
def default_prior() -> Prior:
    """The prior of the speakers whose shapes ship with the package."""
    return learn_prior(Population.load())


def centred(logs: np.ndarray) -> np.ndarray:
    return logs - logs.mean(axis=-2, keepdims=True)


def shapes_of(voice: Voice) -> np.ndarray:
    return centred(np.log(voice.at(voice.envelopes, GRID) + 1e-12))


def recoloured(shapes: np.ndarray, like: np.ndarray) -> np.ndarray:
    """The `shapes` through one filter, which gives them the mean of some others."""
    return shapes + (like.mean(axis=1) - shapes.mean(axis=1))[:, None]


def nearest(shapes: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """For each column of `shapes`, the index of the nearest column of `choices`."""
    return ((choices**2).sum(axis=0) - 2 * shapes.T @ choices).argmin(axis=1)


def from_grid(values: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    """Rows on `GRID`, joined by straight lines and read at other frequencies. Flat past its top."""
    weights = np.array([np.interp(hertz, GRID, row) for row in np.eye(len(GRID))], values.dtype)
    return np.tensordot(weights.T, values, axes=1)
