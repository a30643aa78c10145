"""The sets of mixtures that defaults are tuned on (validation) and judged on (test)."""

import csv
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from nmfsep.files.audio import read_audio
from nmfsep.signals.samples import resample, scale_noise
from nmfsep.signals.spectrogram import RATE

# Training speakers who are kept out of the default voice, so that validation meets strangers.
HELD_OUT = ("226", "332", "1998", "2033", "7859", "3005")
HELD_OUT_UNLABELLED = (
    *("121", "1089", "1284", "1188", "1580", "1320", "1995", "2300"),
    *("237", "260", "3570", "2830", "4446", "5105", "4970", "672"),
)
BABBLERS = ("3575", "4077", "3729", "5639", "4507", "7021", "4992", "7127", "5142", "7176")
CLIPS = ("rain", "sea-waves", "helicopter", "fire-crackling", "chainsaw", "clock-tick")
STEADY_KINDS = ("city", "bike", "babble", "rumble", "hiss", "city", "babble", *CLIPS)
SUDDEN_KINDS = ("dog-bark", "chirps", "rooster", "baby-cry", "chirps", "person-sneeze")
SUDDEN_CLIPS = set(SUDDEN_KINDS) - {"chirps"}
UNHEARD_KINDS = ("bike", "helicopter", "rooster")  # kept out of the networks' training
SAMPLE = 2 * RATE


class Case(NamedTuple):
    """A mixture, kept as its two parts."""

    name: str
    speaker: str
    noise_name: str
    speech: np.ndarray
    noise: np.ndarray
    noise_sample: np.ndarray | None = None  # another stretch of the same noise


def voice_recordings(corpus: Path) -> list[Path]:
    """The labelled sentences that the default voice is learnt from."""
    paths = sorted(corpus.glob("speech/train/*/*.flac"))
    return [path for path in paths if path.parent.name not in HELD_OUT]


def steady(corpus: Path, snr: float = 0) -> Iterator[Case]:
    """Test: 20 speakers in street, cafe, kitchen, car and white noise."""
    for row in _rows(corpus / "mixtures.csv"):
        noise = read_mono(corpus / f"noise/test/{row['noise']}.flac")
        yield _test_case(corpus, row, row["noise"], np.roll(noise, -int(row["noise_start"])), snr)


def events(corpus: Path, snr: float = 0) -> Iterator[Case]:
    """Test: the same speakers with barks, ticks, engines and other short clips."""
    for row in _rows(corpus / "mixtures-events.csv"):
        path = corpus / "noise/events" / row["noise"]
        yield _test_case(corpus, row, path.parent.name, read_mono(path), snr)


def voicebank(corpus: Path) -> Iterator[Case]:
    """Test: VoiceBank-DEMAND, from 2.5 to 17.5 dB."""
    folder = corpus / "voicebank-demand"
    for row in _rows(folder / "manifest.csv"):
        clean, noisy = (
            read_mono(folder / f"{k}/{row['utterance']}.flac") for k in ("clean", "noisy")
        )
        yield Case(row["utterance"], row["speaker"], row["noise"], clean, noisy - clean)


def validation(
    corpus: Path,
    count: int,
    snrs: tuple[float, ...],
    seconds: float,
    kinds: tuple[str, ...] = STEADY_KINDS,
    speakers: tuple[str, ...] = (*HELD_OUT, *HELD_OUT_UNLABELLED),
) -> Iterator[Case]:
    """Mixtures of training voices and training noises only, the same at every call."""
    rng = np.random.default_rng([count, round(seconds)])
    turns = zip(range(count), cycle(speakers), cycle(kinds), cycle(snrs))
    for index, speaker, kind, snr in turns:
        speech = _excerpt(_all_speech(corpus, speaker), round(seconds * RATE), rng)
        sample, rest = np.split(training_noise(corpus, kind, len(speech) + SAMPLE, rng), [SAMPLE])
        if kind in SUDDEN_CLIPS:  # the rest of its clip may be silent, so take another
            sample = training_noise(corpus, kind, SAMPLE, np.random.default_rng(index))
        noise = scale_noise(speech, rest, snr)
        yield Case(f"{index}-{speaker}-{kind}", speaker, kind, speech, noise, sample)


def training_noise(corpus: Path, kind: str, length: int, rng: np.random.Generator) -> np.ndarray:
    if kind in ("rumble", "hiss"):  # synthetic: random samples through a low-pass filter
        pole = rng.uniform(0.9, 0.995) if kind == "rumble" else rng.uniform(0.2, 0.7)
        return lfilter([1], [1, -pole], rng.standard_normal(length)).astype(np.float32)
    if kind == "babble":
        voices = [_all_speech(corpus, speaker) for speaker in BABBLERS]
        return np.sum([_excerpt(v / v.std(), length, rng) for v in voices * 2], axis=0)
    if kind == "chirps":
        return _chirps(length, rng)
    if kind in CLIPS or kind in SUDDEN_CLIPS:
        clips = sorted(corpus.glob(f"noise/events/train/{kind}/*.ogg"))
        clip = read_mono(clips[rng.integers(len(clips))])
        # A bark may be all that there is in its clip, so it is moved past the noise's sample.
        return clip if kind in CLIPS else np.roll(clip, SAMPLE + RATE - np.abs(clip).argmax())
    return _excerpt(read_mono(corpus / f"noise/train/{kind}.flac"), length, rng)


def _chirps(length: int, rng: np.random.Generator) -> np.ndarray:
    """Synthetic: bouts of short, gliding whistles between 1.5 and 7 kHz, over a faint hiss."""
    sound = lfilter([0.03], [1, -0.7], rng.standard_normal(length))
    centre = rng.uniform(2000, 5500)
    for bout in np.arange(0, length - 2 * RATE, 2.5 * RATE):
        for start in bout + rng.uniform(0, 1.5 * RATE, 20):
            size = round(rng.uniform(0.04, 0.15) * RATE)
            hertz = centre * np.geomspace(rng.uniform(0.75, 1.3), rng.uniform(0.75, 1.3), size)
            whistle = np.hanning(size) * np.sin(2 * np.pi * np.cumsum(hertz) / RATE)
            sound[round(start) :][:size] += rng.lognormal(-1, 0.5) * whistle
    return sound.astype(np.float32)


def _all_speech(corpus: Path, speaker: str) -> np.ndarray:
    if speaker in HELD_OUT:
        paths = sorted(corpus.glob(f"speech/train/{speaker}/*.flac"))
        return np.concatenate([read_mono(path) for path in paths])
    return read_mono(corpus / f"speech-extra/librispeech-{speaker}.opus")


def _excerpt(audio: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    start = rng.integers(len(audio) - length)
    return audio[start : start + length].copy()


def _test_case(corpus: Path, row: dict[str, str], kind: str, noise: np.ndarray, snr: float) -> Case:
    speech = read_mono(corpus / f"speech/test/{row['speaker']}/{row['utterance']}.flac")
    noise = scale_noise(speech, noise, snr)
    return Case(f"{row['utterance']}-{kind}", row["speaker"], kind, speech, noise)


@lru_cache(maxsize=64)
def read_mono(path: Path) -> np.ndarray:
    audio, rate = read_audio(path)
    return resample(np.atleast_2d(audio).mean(axis=0), rate, RATE).astype(np.float32)


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
