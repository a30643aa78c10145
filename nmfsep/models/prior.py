"""The source/filter model with the deformation that is most probable a posteriori (chapter 10)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfsep.engine import LogNormal
from nmfsep.errors import InputError
from nmfsep.models.mixture import Decomposition, Source, decompose
from nmfsep.models.population import default_prior, from_grid, shapes_of
from nmfsep.models.settings import SourceFilterSettings
from nmfsep.models.source_filter import source_filter
from nmfsep.models.voice import Voice
from nmfsep.signals.bands import Bands

LEVEL_SPREAD = 3  # of the log of D's overall level: so wide that the level is all but free
LEAST_WEIGHT = 1e-4  # with less, rounding errors outweigh the prior


@dataclass(frozen=True)
class PriorSettings(SourceFilterSettings):
    prior_weight: float = 0.1  # for one frame of the recording
    components: int = 32  # the most principal components to use, besides length and tilt
    shrinkage: float = 0.5  # how far the voice is expected to move towards the average one

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior_weight < LEAST_WEIGHT:
            raise InputError(
                f"prior_weight must be at least {LEAST_WEIGHT:g}, not {self.prior_weight}"
            )
        if self.shrinkage > 1:
            raise InputError(f"shrinkage must be at most 1, not {self.shrinkage}")


def fit_prior(
    X: np.ndarray,
    bands: Bands,
    voices: Sequence[Voice],
    settings: PriorSettings,
    rng: np.random.Generator,
) -> Decomposition:
    """Split a power spectrogram X of unit mean, with ``log D = expected + directions @ z``."""
    [voice] = voices
    W = bands.pool(voice.at(voice.envelopes, bands.frequencies))
    mean, directions = deformations(voice, bands.centres, settings)
    expected = np.exp(mean)
    expected *= W.sum(axis=0) / (expected * W).sum(axis=0)  # each phone keeps its level
    # The toll presses all speech down. Without a level to give way, z would bend the shapes.
    level = np.full_like(W, LEVEL_SPREAD)
    gain = LogNormal(np.dstack([directions, level]), settings.prior_weight * X.shape[1])
    D = gain * expected
    formula, factors, penalties, *_ = source_filter(X, bands, D * W, voice.voiced, settings, rng)
    speech = Source(formula, {**factors, "D": D}, [*penalties, gain.prior])
    return decompose(X, speech, settings, rng)


def deformations(
    voice: Voice, hertz: np.ndarray, settings: PriorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of log D for this voice's envelopes, and the directions in which it varies."""
    prior = default_prior()
    partners = prior.partners(voice)
    mean = settings.shrinkage * (prior.mean[:, partners] - shapes_of(voice))
    directions = prior.directions[:, partners, : 2 + settings.components]
    return from_grid(mean.astype("float32"), hertz), from_grid(directions.astype("float32"), hertz)
