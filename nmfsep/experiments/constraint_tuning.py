"""Choose the weights of each variant in thesis.toml, on training speakers and noises."""

from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from nmfsep.errors import InputError
from nmfsep.experiments.corpus import STEADY_KINDS, Case, read_mono, training_noise
from nmfsep.experiments.design import SNRS
from nmfsep.experiments.protocol import SECONDS, TAUGHT, estimate, voice_of
from nmfsep.experiments.search import Ladders, Values, search
from nmfsep.experiments.thesis import variants
from nmfsep.experiments.tuning import LADDERS
from nmfsep.files.corpora import Speaker, read_speakers
from nmfsep.signals.samples import scale_noise
from nmfsep.signals.spectrogram import RATE
from nmfsep.tasks.scoring import sdr

MOST_TRIALS = 20
SENTENCES = 4  # of each speaker
REFERENCES = 3  # for the identity constraint
WEIGHTS: Ladders = {
    "small_gain": (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2),
    "correlation": (1e-14, 1e-13, 1e-12, 1e-11, 1e-10),
    "cosine": (0.003, 0.03, 0.3, 3, 30),
    "decorrelation": (1e-11, 1e-10, 1e-9, 1e-8, 1e-7),
    "reciprocity": (0.03, 0.1, 0.3, 1, 3, 10),
    "identity": (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2),
    "prior_weight": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3),
    "components": (4, 8, 16, 32, 64),
    "shrinkage": (0.15, 0.3, 0.5, 0.7, 0.85, 1),
    "smoothness": (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3),
    **{name: LADDERS[name] for name in ("gain_span", "iterations", "toll")},
}


def validation_pairs(corpus: Path) -> Iterator[tuple[Case, list[Speaker]]]:
    """Training speakers in training noises, each time with other speakers as references."""
    speakers, rng = read_speakers(corpus / "speech/train"), np.random.default_rng(0)
    for (turn, target), kind in zip(product(range(SENTENCES), speakers), cycle(STEADY_KINDS)):
        speech = read_mono(target.sentences[TAUGHT + turn])[: SECONDS * RATE]
        snr = float(SNRS[(turn + speakers.index(target)) % len(SNRS)])
        noise = scale_noise(speech, training_noise(corpus, kind, len(speech), rng), snr)
        others = [speaker for speaker in speakers if speaker != target]
        drawn = [others[index] for index in rng.permutation(len(others))[:REFERENCES]]
        yield Case(f"{target.name}-{turn}", target.name, kind, speech, noise), drawn


def tune_variant(corpus: Path, name: str, jobs: int, **changes: Any) -> Iterator[dict[str, Any]]:
    """Raise the mean SDR by moving the weights that the variant uses. Yields every trial."""
    pairs, variant = list(validation_pairs(corpus)), variants()[name] | changes
    ladders = {setting: ladder for setting, ladder in WEIGHTS.items() if variant.get(setting)}
    # A higher toll suits a shorter fit, and moving one at a time would miss that.
    starts = [variant | {"iterations": n, "toll": toll} for n in (3, 2, 4) for toll in (0.6, 0.8)]

    def evaluate(settings: Values) -> Values:
        jobs = (delayed(_score)(*pair, variant | settings) for pair in pairs)
        return {"merit": float(np.mean(parallel(jobs)))}

    with Parallel(jobs, batch_size=6) as parallel:
        for trial in islice(search(starts, ladders, evaluate), MOST_TRIALS):
            yield {"variant": name, **trial}


def _score(case: Case, references: list[Speaker], variant: dict[str, Any]) -> float:
    voices = [voice_of(speaker) for speaker in references[: None if variant.get("identity") else 1]]
    try:
        return sdr(case.speech, estimate(case, voices, variant))
    except InputError:  # settings that fail even once are never kept
        return -np.inf
