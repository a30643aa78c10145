"""The weights before training: hand-made dictionaries, cautious updates and a quiet network."""

import numpy as np
from numpy.random import Generator

from nmfsep.models.unfolding import BANDS, ROWS
from nmfsep.models.voice import default_voice
from nmfsep.signals.excitations import combs, hisses

PITCHES = np.geomspace(65, 420, 95)  # Hz
ENVELOPE_BUMPS, NOISE_BUMPS = 32, 72


def deep_start(
    rng: Generator, channels: int = 160, layers: int = 3, blocks: int = 2
) -> dict[str, np.ndarray]:
    """Deep NMF, with so many `blocks` of network before its layers and in each of them."""
    hertz, voice = BANDS.frequencies, default_voice()
    phones = BANDS.pool(voice.at(voice.envelopes, hertz))
    usual = np.exp(np.log(phones).mean(axis=1, keepdims=True))
    usual /= usual.mean()
    dictionaries = {
        "Wex": BANDS.pool(np.hstack([combs(hertz, PITCHES), hisses(hertz, 1, rng)])),
        # The bumps let an envelope take a shape that no mixture of phones has.
        "Wphi": np.hstack([phones / phones.shape[1], usual * _bumps(ENVELOPE_BUMPS)]),
        "Wn": _bumps(NOISE_BUMPS),
    }
    rank = sum(W.shape[1] for W in dictionaries.values())
    weights = {f"log_{name}": np.log(W) for name, W in dictionaries.items()}
    weights |= plain_start(rng, channels, blocks, rank)
    for layer in range(1, layers + 1):
        weights |= _layer(rng, layer, channels, blocks, rank)
        weights[f"read{layer}"] = _matrix(rng, channels, rank, 0.5)
        weights[f"exponents{layer}"] = np.tile([0.1, 0.1, 0.5, 0.1, 0.1], (rank, 1))
        weights |= {f"{name}_exponent{layer}": np.full((ROWS, 1), 0.3) for name in ("D", "Dn")}
    return {name: value.astype(np.float32) for name, value in weights.items()}


def plain_start(
    rng: Generator, channels: int = 202, blocks: int = 8, answers: int = ROWS
) -> dict[str, np.ndarray]:
    """The mask network. It is as deep as deep NMF's, and wider, to have as many weights."""
    weights = {"hear": _matrix(rng, channels, 2 * ROWS), "hear_bias": np.zeros((channels, 1))}
    weights |= _layer(rng, 0, channels, blocks, answers)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def _layer(
    rng: Generator, layer: int, channels: int, blocks: int, answers: int
) -> dict[str, np.ndarray]:
    weights = {
        f"answer{layer}": _matrix(rng, answers, channels, 0.1),
        f"answer_bias{layer}": np.zeros((answers, 1)),
    }
    for block in range(blocks):
        weights |= {
            f"taps{layer}.{block}": rng.normal([0, 1, 0], 0.4, (channels, 3)),
            f"overall{layer}.{block}": np.zeros((channels, 1)),
            f"inner{layer}.{block}": _matrix(rng, channels, channels),
            f"bias{layer}.{block}": np.zeros((channels, 1)),
            f"outer{layer}.{block}": _matrix(rng, channels, channels, 0.3),
        }
    return weights


def _matrix(rng: Generator, rows: int, columns: int, gain: float = 1) -> np.ndarray:
    return rng.normal(0, gain / np.sqrt(columns), (rows, columns))


def _bumps(count: int) -> np.ndarray:
    """Overlapping bells that cover the bands, narrower at low frequencies."""
    places = np.log(np.arange(ROWS) + 25)
    places = np.interp(places, places[[0, -1]], [0, count - 1])
    return np.exp(-0.5 * ((places[:, None] - np.arange(count)) / 0.6) ** 2) + 1e-4
