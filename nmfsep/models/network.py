"""A small network over time, which steers deep NMF or, alone, gives a mask (chapter 11).

The same lines run on numpy arrays to separate, and on JAX arrays to train.
"""

import math
from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

Array = Any  # numpy's or JAX's
Weights = Mapping[str, Array]

# Frames between a block's three taps. Together they reach 0.6 s to either side.
DILATIONS = (1, 2, 4, 8, 1, 16, 2, 4)
QUIETEST = 1e-7  # of the mean power
FRAMES = 192  # in an example to train on: about 3 s
OVERLAP = FRAMES // 3  # the least that two stretches share


def stretches(frames: int) -> list[tuple[slice, np.ndarray]]:
    """Overlapping spans, each with its fade. At every frame the fades add up to one.

    The network judges a sound by its level beside the rest, so it must hear about as much as it did
    in training. Given more, it would take a quiet speaker for the background of a loud one.
    """
    size = frames if frames <= FRAMES + OVERLAP else FRAMES
    count = math.ceil((frames - size) / (FRAMES - OVERLAP)) + 1
    spans = [
        slice(start, start + size) for start in np.linspace(0, frames - size, count, dtype=int)
    ]
    bell, total = np.hanning(size + 2)[1:-1].astype(np.float32), np.zeros(frames, np.float32)
    for span in spans:
        total[span] += bell
    return [(span, bell / total[span]) for span in spans]


def first_state(weights: Weights, X: Array, floor: Array) -> Array:
    """The network's (channels, frames) state, from each band's level and its rise above a floor."""
    xp = X.__array_namespace__()
    level = xp.log(X + QUIETEST)
    rise = level - xp.log(floor + QUIETEST)
    heard = xp.concat([(level + 4) / 4, (rise - 1.5) / 2])  # both about zero, give or take one
    return think(weights, 0, weights["hear"] @ heard + weights["hear_bias"])


def think(weights: Weights, layer: int, state: Array) -> Array:
    """Run a layer's blocks. Each mixes nearby frames and the mean frame, then mixes channels."""
    xp = state.__array_namespace__()
    blocks = list(takewhile(lambda block: f"taps{layer}.{block}" in weights, count()))
    for block in blocks:
        name, dilation = f"{layer}.{block}", DILATIONS[(layer * len(blocks) + block) % 8]
        unit = _normalised(state)
        context = along_time(weights[f"taps{name}"], unit, dilation)
        context += weights[f"overall{name}"] * unit.mean(axis=1, keepdims=True)
        hidden = xp.maximum(weights[f"inner{name}"] @ context + weights[f"bias{name}"], 0)
        state = state + weights[f"outer{name}"] @ hidden
    return state


def answer(weights: Weights, layer: int, state: Array) -> Array:
    """What a layer says, as logarithms."""
    return 2 * (weights[f"answer{layer}"] @ _normalised(state) + weights[f"answer_bias{layer}"])


def along_time(taps: Array, rows: Array, dilation: int = 1) -> Array:
    """Filter each row with its own odd number of taps, `dilation` frames apart."""
    reach, frames = taps.shape[1] // 2 * dilation, rows.shape[1]
    padded = rows.__array_namespace__().pad(rows, ((0, 0), (reach, reach)))
    shifted = [padded[:, start : start + frames] for start in range(0, 2 * reach + 1, dilation)]
    return sum(taps[:, index, None] * each for index, each in enumerate(shifted))


def plain_mask(weights: Weights, X: Array, floor: Array) -> Array:
    """The network with no NMF in it: its answer is each band's odds of being speech."""
    log_odds = answer(weights, 0, first_state(weights, X, floor))
    return (1 + X.__array_namespace__().tanh(log_odds / 2)) / 2


def _normalised(state: Array) -> Array:
    return state * (1 / state.__array_namespace__().sqrt((state * state).mean(axis=0) + 1e-4))
