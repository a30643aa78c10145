"""Score one method on every test set."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from nmfsep.experiments.corpus import Case, events, steady, voicebank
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


def estimate(case: Case, method: str) -> np.ndarray:
    """The speech according to a peer, or to one of our methods with its defaults."""
    if method in PEERS:
        return PEERS[method](case)
    return separate(case.speech + case.noise, RATE, method).speech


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
    }


def quality(corpus: Path, method: str, jobs: int) -> Iterator[dict[str, Any]]:
    """Yields one row per mixture."""
    return Parallel(jobs, return_as="generator")(
        delayed(score_case)(name, case, method)
        for name, cases in TEST_SETS.items()
        for case in cases(corpus)
    )
