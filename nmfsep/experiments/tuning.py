"""Choose each method's settings on validation mixtures, with the same search for all."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from nmfsep.experiments.corpus import Case, validation
from nmfsep.signals.spectrogram import RATE
from nmfsep.tasks.methods import METHODS
from nmfsep.tasks.scoring import pesq, sdr
from nmfsep.tasks.separation import separate

LADDERS: dict[str, tuple[float, ...]] = {
    "toll": (0, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5),
    "toll_offset": (0.5, 1, 2, 3, 5, 10, 20),
    "noise_boost": (0.5, 0.7, 1, 1.5, 2, 3, 4, 6, 8, 12, 16),
    "adaptation": (0, 0.35, 0.7, 1, 1.4, 2, 3),
    "mask_exponent": (0.4, 0.5, 0.6, 0.75, 0.85, 1, 1.25),
    "mask_floor": (0, 0.02, 0.05, 0.1),
    "noise_span": (0, 0.15, 0.3, 0.6, 1.2, 2.4, 4.8),
    "noise_bases": (1, 2, 4, 8, 16, 32),
    "iterations": (1, 2, 3, 4, 6, 9),
    "beta": (0, 0.5, 1),
    "pitch_sparsity": (0, 0.01, 0.03, 0.1, 0.3),
    "phone_sparsity": (0, 0.01, 0.03, 0.1),
    "phone_span": (0, 0.03, 0.045, 0.07),
    "coherence": (0, 0.03, 0.1, 0.3, 1),
}
# Name: how many mixtures, their signal-to-noise ratios in dB, and their length in seconds.
SETS = {"loud": (52, (0,), 4), "mild": (39, (2.5, 7.5, 12.5, 17.5, 25), 3), "clean": (11, (80,), 3)}
MERIT = {"loud_sdr": 1, "loud_pesq": 4, "mild_sdr": 0.2, "mild_pesq": 3, "clean_sdr": 0.12}
BEST_SDR = 30  # dB; beyond this nobody hears a gain
WORTHWHILE = 0.02  # a smaller gain in merit does not change a setting


def tune(corpus: Path, method: str, jobs: int) -> Iterator[dict[str, Any]]:
    """Move one setting at a time along its ladder while that helps. Yields every trial.

    The search starts from the method's defaults, so if they are still the best it keeps them.
    """
    sets = {name: list(validation(corpus, *recipe)) for name, recipe in SETS.items()}
    best = {k: v for k, v in asdict(METHODS[method].settings).items() if k in LADDERS}
    tried: dict[tuple[float, ...], float] = {}
    with Parallel(jobs, batch_size=8) as parallel:
        pending, best_merit = [best], -np.inf
        while pending:
            settings = pending.pop(0)
            if tuple(settings.values()) in tried:
                continue
            scores = _evaluate(sets, method, settings, parallel)
            merit = tried[tuple(settings.values())] = sum(MERIT[k] * scores[k] for k in MERIT)
            if kept := merit > best_merit + WORTHWHILE:
                moved = next((name for name in best if best[name] != settings[name]), "toll")
                best, best_merit, pending = settings, merit, _neighbours(settings, moved)
            yield {"method": method, "kept": kept, "merit": merit, **scores, **settings}


def _neighbours(settings: dict[str, float], first: str) -> list[dict[str, float]]:
    """The settings one rung away, going round all the ladders from the `first` one."""
    names = [name for name in LADDERS if name in settings]
    names = names[names.index(first) :] + names[: names.index(first)]
    return [
        {**settings, name: LADDERS[name][rung]}
        for name in names
        for rung in LADDERS[name].index(settings[name]) + np.array([1, -1])
        if 0 <= rung < len(LADDERS[name])
    ]


def _evaluate(
    sets: dict[str, list[Case]], method: str, settings: dict[str, Any], parallel: Parallel
) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, cases in sets.items():
        rows = parallel(delayed(_score)(case, name, method, settings) for case in cases)
        scores |= dict(zip((f"{name}_sdr", f"{name}_pesq"), np.mean(rows, axis=0), strict=False))
    return scores


def _score(case: Case, kind: str, method: str, settings: dict[str, Any]) -> Sequence[Any]:
    sample = case.noise_sample if method == "supervised" else None
    result = separate(case.speech + case.noise, RATE, method, noise_sample=sample, **settings)
    ratio = min(sdr(case.speech, result.speech), BEST_SDR)
    if kind == "clean":
        return [ratio]
    return [ratio, pesq(case.speech, result.speech, RATE, wide=kind == "mild")]
