"""Which of the corpus's recordings the networks learn from, and which they are validated on."""

from pathlib import Path

import numpy as np

from nmfsep.errors import InputError
from nmfsep.experiments.corpus import HELD_OUT, UNHEARD_KINDS, read_mono
from nmfsep.training.mixtures import Material

NOISY_SPEAKERS = ("61", "1221", "2094", "4088", "6930")  # they would teach that noise is speech


def training_material(corpus: Path) -> Material:
    """The training splits, without the speakers and the kinds of noise that validate."""
    labelled = [
        np.concatenate([read_mono(path) for path in sorted(folder.glob("*.flac"))])
        for folder in sorted(corpus.glob("speech/train/*"))
        if folder.name not in HELD_OUT
    ]
    unlabelled = [
        read_mono(path)
        for path in sorted(corpus.glob("speech-extra/*.opus"))
        if path.stem.removeprefix("librispeech-") not in NOISY_SPEAKERS
        # A short recording is drawn as often as a long one, so the long ones count twice.
        for _ in range(2 if path.stem.startswith("librispeech") else 1)
    ]
    kinds = {path.stem: [path] for path in corpus.glob("noise/train/*.flac")}
    kinds |= {path.name: sorted(path.glob("*.ogg")) for path in corpus.glob("noise/events/train/*")}
    heard = [kinds[name] for name in sorted(kinds) if name not in UNHEARD_KINDS]
    if not (labelled and heard and all(heard)):
        raise InputError(f"{corpus} is not the corpus: it lacks training speech or noise")
    return Material(labelled * 2 + unlabelled, [list(map(read_mono, paths)) for paths in heard])
