"""Score one method on every test set, or on the validation sets that choose among methods."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from pystoi import stoi

from nmfsep.experiments.corpus import (
    HELD_OUT,
    UNHEARD_KINDS,
    Case,
    events,
    steady,
    validation,
    voicebank,
)
from nmfsep.experiments.peers import PEERS
from nmfsep.signals.spectrogram import RATE
from nmfsep.tasks.scoring import pesq, sdr
from nmfsep.tasks.separation import separate

TEST_SETS: dict[str, Callable[[Path], Iterator[Case]]] = {
    "steady -6 dB": partial(steady, snr=-6),
    "steady 0 dB": steady,
    "steady +6 dB": partial(steady, snr=6),
    "events 0 dB": events,
    "VoiceBank": voicebank,
}
# Speakers and kinds of noise that the networks never trained on. A cycle of five noises
# beside six speakers makes every pair.
_UNHEARD = partial(
    validation, seconds=4, kinds=(*UNHEARD_KINDS, *UNHEARD_KINDS[:2]), speakers=HELD_OUT
)
VALIDATION_SETS: dict[str, Callable[[Path], Iterator[Case]]] = {
    "loud": partial(_UNHEARD, count=30, snrs=(0,)),
    "mild": partial(_UNHEARD, count=31, snrs=(12,)),
    "clean": partial(_UNHEARD, count=12, snrs=(80,)),
}


def estimate(case: Case, method: str, **settings: Any) -> np.ndarray:
    """The speech according to a peer, or to one of our methods."""
    if method in PEERS:
        return PEERS[method](case, **settings)
    return separate(case.speech + case.noise, RATE, method, **settings).speech


def score_case(test_set: str, case: Case, method: str) -> dict[str, Any]:
    speech = estimate(case, method)
    return {
        "method": method,
        "set": test_set,
        "case": case.name,
        "speaker": case.speaker,
        "noise": case.noise_name,
        "sdr": sdr(case.speech, speech),
        "pesq": pesq(case.speech, speech, RATE, wide=test_set == "VoiceBank"),
        "stoi": stoi(case.speech, speech, RATE),
    }


def clean_speech(corpus: Path, method: str) -> Iterator[dict[str, Any]]:
    """How much of each sentence of the steady set comes through when no noise is added."""
    for case in steady(corpus):
        speech = estimate(case._replace(noise=0 * case.noise), method)
        yield {"method": method, "case": case.name, "sdr": sdr(case.speech, speech)}


def quality(
    corpus: Path, method: str, jobs: int, sets: dict[str, Any] = TEST_SETS
) -> Iterator[dict[str, Any]]:
    """Yields one row per mixture."""
    return Parallel(jobs, return_as="generator")(
        delayed(score_case)(name, case, method)
        for name, cases in sets.items()
        for case in cases(corpus)
    )
