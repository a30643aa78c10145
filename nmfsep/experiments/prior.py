"""Gather the speakers of the learnt prior, and try it in other forms (chapter 10)."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nmfsep.experiments.constraint_tuning import validation_pairs
from nmfsep.experiments.corpus import HELD_OUT_UNLABELLED, read_mono
from nmfsep.experiments.protocol import estimate, voice_of
from nmfsep.experiments.thesis import variants
from nmfsep.files.corpora import read_speakers
from nmfsep.models.population import GRID, Population, centred, nearest, recoloured, shapes_of
from nmfsep.models.prior import PriorSettings, deformations
from nmfsep.models.voice import Voice, default_voice
from nmfsep.signals.envelopes import true_envelope
from nmfsep.signals.spectrogram import WINDOW, power
from nmfsep.tasks.scoring import bss_eval

QUIET = 3e-3  # of the mean power: a quieter frame is a pause
PASSES = 3
PSEUDO_FRAMES = 5  # of the default voice in each phone, so that a rare one stays sensible
# Name: whose envelopes, the variant, and the changes to it.
FORMS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "fixed": ("borrowed", "fixed", {}),
    "one curve": ("borrowed", "deformed", {}),
    "mean only": ("shrunk", "fixed", {}),
    "mean and one curve": ("shrunk", "deformed", {}),
    "directions only": ("borrowed", "prior", {"shrinkage": 0}),
    "length and tilt": ("borrowed", "prior", {"components": 0}),
    "no reference": ("borrowed", "prior", {"shrinkage": 1}),
    "literal weight": ("borrowed", "prior", {"prior_weight": 1 / 188}),  # 3 s have 188 frames
    "prior": ("borrowed", "prior", {}),
    "own, fixed": ("own", "fixed", {}),
}


def gather(corpus: Path) -> Population:
    """The speakers of speech-extra who are not held out.

    None is from speech/train, whose speakers must be strangers when the constraints are tuned.
    """
    folder = corpus / "speech-extra"
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as manifest:
        rows = [it for it in csv.DictReader(manifest) if it["speaker"] not in HELD_OUT_UNLABELLED]
    return Population(
        speakers=tuple(Path(row["file"]).stem for row in rows),
        sexes=tuple(row["sex"] for row in rows),
        phones=default_voice().phones,
        shapes=np.array([speaker_shapes(read_mono(folder / row["file"])) for row in rows]),
    )


def speaker_shapes(speech: np.ndarray) -> np.ndarray:
    """A shape for each phone, without labels: k-means, started from the default voice."""
    X, voice = power(speech, WINDOW, WINDOW // 2), default_voice()
    X = X[:, X.mean(axis=0) > QUIET * X.mean()]
    frames = centred(voice.interpolate(np.log(true_envelope(X / X.mean())), GRID))
    shapes = start = recoloured(shapes_of(voice), frames)
    for _ in range(PASSES):
        members = np.eye(len(voice.phones))[nearest(frames, shapes)]
        shapes = (frames @ members + PSEUDO_FRAMES * start) / (members.sum(axis=0) + PSEUDO_FRAMES)
    return shapes


def forms(corpus: Path, _: str) -> Iterator[dict[str, Any]]:
    """The SDR of each of `FORMS`, on each mixture that the constraints were tuned on."""
    speakers = {speaker.name: speaker for speaker in read_speakers(corpus / "speech/train")}
    known = variants()
    for case, (reference, *_others) in validation_pairs(corpus):
        voices = {"borrowed": voice_of(reference), "own": voice_of(speakers[case.speaker])}
        voices["shrunk"] = shrunk(voices["borrowed"], known["prior"]["shrinkage"])
        judge = bss_eval(case.speech)
        for form, (whose, variant, changes) in FORMS.items():
            found = estimate(case, [voices[whose]], known[variant] | changes)
            names = {"form": form, "case": case.name, "speaker": case.speaker}
            yield names | {"sdr": judge(found)["sdr"]}


def shrunk(voice: Voice, shrinkage: float) -> Voice:
    """The voice under the prior's mean deformation."""
    mean, _ = deformations(voice, voice.frequencies, PriorSettings(shrinkage=shrinkage))
    return replace(voice, envelopes=voice.envelopes * np.exp(mean))
