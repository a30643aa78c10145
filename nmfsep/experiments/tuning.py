"""Choose each method's settings on validation mixtures, with the same search for all."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from nmfsep.experiments.corpus import SUDDEN_KINDS, Case, validation
from nmfsep.experiments.peers import MASK_NETWORK_SETTINGS
from nmfsep.experiments.quality import VALIDATION_SETS, estimate
from nmfsep.experiments.search import Ladders, search
from nmfsep.signals.spectrogram import RATE
from nmfsep.tasks.methods import METHODS
from nmfsep.tasks.scoring import pesq, sdr

LADDERS: Ladders = {
    "toll": (0, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5),
    "toll_offset": (0.5, 1, 2, 3, 5, 10, 20),
    "noise_boost": (0.5, 0.7, 1, 1.5, 2, 3, 4, 6, 8, 12, 16),
    "adaptation": (0, 0.35, 0.7, 1, 1.4, 2, 3),
    "mask_exponent": (0.4, 0.5, 0.6, 0.75, 0.85, 1, 1.25),
    "mask_floor": (0, 0.02, 0.05, 0.1),
    "noise_span": (0, 0.15, 0.3, 0.6, 1.2, 2.4, 4.8),
    "headroom": (1.5, 2, 3, 4, 6, 8, 12, float("inf")),
    "noise_bases": (1, 2, 4, 8, 16, 32),
    "iterations": (1, 2, 3, 4, 6, 9),
    "beta": (0, 0.5, 1),
    "pitch_sparsity": (0, 0.01, 0.03, 0.1, 0.3),
    "phone_sparsity": (0, 0.01, 0.03, 0.1),
    "phone_span": (0, 0.03, 0.045, 0.07),
    "coherence": (0, 0.03, 0.1, 0.3, 1),
    "gain_span": (1, 2, 4, 8, 16),
    "ratio_smoothness": (0, 0.03, 0.3),
}
MASK_LADDERS: Ladders = {
    "noise_boost": LADDERS["noise_boost"],
    "mask_exponent": (0.5, 0.6, 0.7, 0.8, 0.9, 1),
    "mask_floor": (0, 0.01, 0.02, 0.05),
}
# Name: how many mixtures, their signal-to-noise ratios in dB, and their length in seconds.
SETS: dict[str, tuple[Any, ...]] = {
    "loud": (52, (0,), 4),
    "mild": (39, (2.5, 7.5, 12.5, 17.5, 25), 3),
    "sudden": (24, (0,), 3, SUDDEN_KINDS),
    "clean": (11, (80,), 3),
}
MERIT = {
    "loud_sdr": 1,
    "loud_pesq": 4,
    "mild_sdr": 0.2,
    "mild_pesq": 3,
    "sudden_sdr": 0.2,
    "clean_sdr": 0.12,
}
BEST_SDR = 30  # dB; beyond this nobody hears a gain


def tune(corpus: Path, method: str, jobs: int) -> Iterator[dict[str, Any]]:
    """Search from the method's defaults. Yields every trial."""
    sets = {name: list(validation(corpus, *recipe)) for name, recipe in SETS.items()}
    return _trials(method, asdict(METHODS[method].settings), LADDERS, sets, jobs)


def tune_mask(corpus: Path, network: str, jobs: int) -> Iterator[dict[str, Any]]:
    """The same for a trained network's mask, on speakers and noises that it has not trained on."""
    sets = {name: list(cases(corpus)) for name, cases in VALIDATION_SETS.items()}
    start = METHODS[network].settings if network in METHODS else MASK_NETWORK_SETTINGS
    return _trials(network, asdict(start), MASK_LADDERS, sets, jobs)


def _trials(
    method: str, start: dict[str, Any], ladders: Ladders, sets: dict[str, list[Case]], jobs: int
) -> Iterator[dict[str, Any]]:
    with Parallel(jobs, batch_size=8) as parallel:
        for trial in search([start], ladders, partial(_evaluate, sets, method, parallel)):
            yield {"method": method, **trial}


def _evaluate(
    sets: dict[str, list[Case]], method: str, parallel: Parallel, settings: dict[str, Any]
) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, cases in sets.items():
        rows = parallel(delayed(_score)(case, name, method, settings) for case in cases)
        scores |= dict(zip((f"{name}_sdr", f"{name}_pesq"), np.mean(rows, axis=0), strict=False))
    return {"merit": sum(MERIT.get(name, 0) * scores[name] for name in scores), **scores}


def _score(case: Case, kind: str, method: str, settings: dict[str, Any]) -> Sequence[Any]:
    sample = {"noise_sample": case.noise_sample} if method == "supervised" else {}
    speech = estimate(case, method, **sample, **settings)
    ratio = min(sdr(case.speech, speech), BEST_SDR)
    if f"{kind}_pesq" not in MERIT:
        return [ratio]
    return [ratio, pesq(case.speech, speech, RATE, wide=kind == "mild")]
