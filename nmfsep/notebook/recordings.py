"""The book's recordings, all mono at 16 kHz. `data/README.md` credits them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from nmfsep.errors import InputError
from nmfsep.files.audio import read_audio
from nmfsep.signals.samples import scale_noise
from nmfsep.signals.spectrogram import RATE as RATE

DATA = Path(__file__).parents[2] / "data"
SPEAKERS = ("allison", "june", "carlo", "reader", "narrator", "herald")
NOISES = ("cafe", "train", "wind", "waves", "birds")
NOTES = ("C4", "E4", "G4")


@dataclass(frozen=True, eq=False)
class Mixture:
    """A sentence and the noise that was added to it."""

    speech: np.ndarray
    noise: np.ndarray
    speaker: str
    noise_name: str

    @property
    def audio(self) -> np.ndarray:
        """What a microphone would hear."""
        return self.speech + self.noise


def speech_files(speaker: str, use: str) -> list[Path]:
    """List a speaker's sentences to "learn" from or to "test" on. Each has a `.phn` beside it."""
    _check_choice("speaker", speaker, SPEAKERS)
    _check_choice("use", use, ("learn", "test"))
    with (DATA / "speech/manifest.csv").open(encoding="utf-8", newline="") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["speaker"] == speaker]
    return [DATA / "speech" / row["file"] for row in rows if row["use"] == use]


def speech(speaker: str, index: int = 0) -> np.ndarray:
    """Give one of a speaker's test sentences."""
    files = speech_files(speaker, "test")
    _check_choice(f"index for {speaker}", index, range(len(files)))
    return read_audio(files[index])[0]


def noise(name: str) -> np.ndarray:
    """Give the whole recording of a noise."""
    _check_choice("noise", name, NOISES)
    return read_audio(DATA / f"noise/{name}.flac")[0]


def noise_sample(name: str) -> np.ndarray:
    """Give the first half of a noise, which no mixture uses, for a dictionary to learn from."""
    return np.array_split(noise(name), 2)[0]


def piano(note: str) -> np.ndarray:
    """Give three seconds of C4, E4 or G4."""
    _check_choice("note", note, NOTES)
    return read_audio(DATA / f"piano/{note}.flac")[0]


def mixture(speaker: str, noise: str, snr: float = 0, index: int = 0) -> Mixture:
    """Add the second half of a noise to a test sentence, at `snr` dB."""
    sentence = speech(speaker, index)
    return Mixture(sentence, scale_noise(sentence, _second_half(noise), snr), speaker, noise)


def mixtures(snr: float = 0) -> list[Mixture]:
    """Give the 20 mixtures of the book's tables: two women and two men, each in every noise."""
    return [
        mixture(speaker, name, snr, number % len(speech_files(speaker, "test")))
        for number, (speaker, name) in enumerate(product(SPEAKERS[:4], NOISES))
    ]


def _second_half(name: str) -> np.ndarray:
    return np.array_split(noise(name), 2)[1]


def _check_choice(what: str, choice: object, choices: Sequence[object]) -> None:
    if choice not in choices:
        raise InputError(
            f"the {what} must be one of {', '.join(map(str, choices))}: not {choice!r}"
        )
