"""Gradient descent on a loss, in rounds that can be stopped and resumed."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from nmfsep.files.atomic import replacing
from nmfsep.models.network import Array, Weights
from nmfsep.training.mixtures import Example, Material

Loss = Callable[[Weights, Example], Array]

STEPS = 40  # in a round, which draws its examples from one pool
MATRICES = ("hear", "read", "inner", "outer")


class Progress(NamedTuple):
    """Where training stands. It is all that a checkpoint holds."""

    weights: Weights
    momenta: Any
    losses: np.ndarray  # the mean of each round so far, then NaN


def train(
    weights: Weights,
    loss: Loss,
    material: Material,
    rounds: int,
    *,
    batch: int = 12,
    rate: float = 0.005,
    seed: int = 0,
    checkpoint: Path | None = None,
) -> Iterator[Progress]:
    """Yield the progress after each round. A round's examples depend on it and the seed alone."""
    optimiser = _optimiser(rate, rounds * STEPS)
    progress = Progress(weights, optimiser.init(weights), np.full(rounds, np.nan))
    if checkpoint and checkpoint.exists():
        with np.load(checkpoint) as stored:
            progress = jax.tree.unflatten(jax.tree.structure(progress), stored.values())
        yield progress

    @jax.jit
    def step(weights: Weights, momenta: Any, examples: Example) -> tuple[Weights, Any, Array]:
        def add(total: Weights, example: Example) -> tuple[Weights, Array]:
            value, gradient = jax.value_and_grad(loss)(weights, example)
            return optax.tree.add_scale(total, 1 / batch, gradient), value

        # One example at a time stays in the processor's cache.
        gradient, values = jax.lax.scan(add, optax.tree.zeros_like(weights), examples)
        change, momenta = optimiser.update(gradient, momenta, weights)
        return optax.apply_updates(weights, change), momenta, values.mean()

    weights, momenta, losses = progress
    for number in np.flatnonzero(np.isnan(losses)).tolist():
        supply, values = material.examples(np.random.default_rng([seed, number])), []
        for _ in range(STEPS):
            examples = Example(*map(np.stack, zip(*islice(supply, batch), strict=True)))
            weights, momenta, value = step(weights, momenta, examples)
            values.append(float(value))
        losses[number] = np.nanmean(values)
        progress = jax.tree.map(np.array, Progress(weights, momenta, losses))
        if checkpoint:
            with replacing(checkpoint) as temporary:
                np.savez(temporary, *jax.tree.leaves(progress))
        yield progress


def _optimiser(rate: float, steps: int) -> optax.GradientTransformation:
    """Muon for the network's matrices and Adam for the rest, at a rate that falls to nothing."""

    def schedule(peak: float) -> optax.Schedule:
        rise = steps // 50 + 10
        ramps = optax.linear_schedule(0, peak, rise), optax.linear_schedule(peak, 0, steps - rise)
        return optax.join_schedules(ramps, [rise])

    def kinds(weights: Weights) -> dict[str, str]:
        return {
            name: "muon" if name.rstrip("0123456789.") in MATRICES else "adam" for name in weights
        }

    both = {
        "muon": optax.contrib.muon(schedule(rate), weight_decay=0.05),
        "adam": optax.adam(schedule(0.4 * rate), b2=0.99),
    }
    clipped = optax.chain(optax.clip_by_global_norm(1), optax.partition(both, kinds))
    return optax.apply_if_finite(clipped, max_consecutive_errors=STEPS)
