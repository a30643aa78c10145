"""An endless supply of noisy speech, made by altering and mixing a few recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft, sparse
from scipy.ndimage import gaussian_filter1d
from scipy.signal import fftconvolve

from nmfsep.errors import InputError
from nmfsep.models.mixture import quiet_level
from nmfsep.models.network import FRAMES
from nmfsep.models.unfolding import BANDS
from nmfsep.signals.samples import resample
from nmfsep.signals.spectrogram import HOP, RATE, stft
from nmfsep.training.noises import SYNTHETIC, between, hiss, wander

# Ranges in dB, with their shares: mostly loud noise, but also clean speech, and noise alone.
SNRS = {(-10, 10): 0.4, (-3, 5): 0.25, (5, 22): 0.26, (22, 70): 0.07, (-60, -40): 0.02}
BABBLE = 0.2  # the share of the noises that are made from voices
POOL = 96  # voices and noises that are altered at once, then paired in many ways
POOLING = sparse.csr_array(BANDS.pool(np.eye(len(BANDS.frequencies))))  # quicker than BANDS.pool
OCTAVES = np.log2(BANDS.frequencies + 100)


class Example(NamedTuple):
    """By band and frame, all that the error of a mask depends on. X has unit mean."""

    X: np.ndarray  # the mixture's power
    floor: np.ndarray
    speech: np.ndarray  # the speech's power
    shared: np.ndarray  # the real part of mixture times conjugate speech


def example(speech: np.ndarray, noise: np.ndarray) -> Example:
    """From the two complex spectrograms."""
    mixture = speech + noise
    pairs = (mixture, mixture), (speech, speech), (mixture, speech)
    X, power, shared = (POOLING @ (a * b.conj()).real for a, b in pairs)
    return Example(*(each / X.mean() for each in (X, quiet_level(X), power, shared)))


@dataclass(frozen=True)
class Material:
    """Recordings at 16 kHz: one for each speaker, and a list for each kind of noise."""

    voices: Sequence[np.ndarray]
    noises: Sequence[Sequence[np.ndarray]]
    frames: int = FRAMES

    def __post_init__(self) -> None:
        groups = [self.voices, *self.noises]
        if not self.noises or not all(any(map(np.any, sounds)) for sounds in groups):
            raise InputError("training needs a voice and noises, and no kind may be all silent")
        if any(np.ndim(sound) != 1 for sounds in groups for sound in sounds):
            raise InputError("recordings to train on must be mono, shaped (samples,)")

    def examples(self, rng: Generator) -> Iterator[Example]:
        """Random pairs from one pool of voices and noises."""
        voices = [self.speech(rng) for _ in range(POOL)]
        noises = [self.noise(rng) for _ in range(POOL)]
        while True:
            speech = _coloured(_one_of(voices, rng), rng.uniform(0, 4), rng, rng.normal(0, 1))
            if rng.random() < 0.25:  # someone else takes over, nearer or further away
                turn = rng.integers(self.frames)
                speech[:, turn:] = between(0.2, 3, rng) * _one_of(voices, rng)[:, turn:]
            first, *others = rng.integers(POOL, size=rng.choice([1, 1, 2, 2, 3]))
            noise = _unit(sum((between(0.05, 1, rng) * noises[i] for i in others), noises[first]))
            noise = _coloured(noise, rng.uniform(0, 5), rng) * 10 ** (-_snr(rng) / 20)
            if rng.random() < 0.06:  # a telephone, or a file at a low rate
                lost = BANDS.frequencies > rng.choice([3400, 4000, 5500, 7000])
                lost |= BANDS.frequencies < rng.choice([0, 0, 250])
                cut = np.where(lost, between(1e-5, 1e-2, rng), 1).astype(np.float32)[:, None]
                speech, noise = speech * cut, noise * cut
            if rng.random() < 0.2:  # the whole recording grows louder or quieter
                drift = np.exp(0.8 * wander(self.frames, 3, rng)).astype(np.float32)
                speech, noise = speech * drift, noise * drift
            yield example(speech, noise)

    def speech(self, rng: Generator) -> np.ndarray:
        """The spectrogram of a voice that nobody has: its pitch and formants are moved apart."""
        sound = self._excerpt(self.voices, between(0.82, 1.2, rng), rng)
        if rng.random() < 0.2:  # a long pause
            sound = sound * np.clip(4 * wander(len(sound), 2, rng) + 1, 1e-3, 1)
        spectrum = _spectrum(_reverberant(sound, rng) if rng.random() < 0.15 else sound)
        if rng.random() < 0.25:  # through a broadcaster's compressor
            levels = gaussian_filter1d((np.abs(spectrum) ** 2).mean(axis=0), 2)
            spectrum = spectrum * (levels / levels.mean() + 0.03) ** -rng.uniform(0.1, 0.4)
        if rng.random() < 0.5:
            spectrum = _formants_moved(spectrum, between(0.87, 1.15, rng))
        return _unit(spectrum)

    def noise(self, rng: Generator) -> np.ndarray:
        """The spectrogram of one noise: synthetic, babble or recorded."""
        shares = [*SYNTHETIC.values(), BABBLE]
        kind, tilt = np.searchsorted(np.cumsum(shares), rng.random()), rng.normal(0, 1)
        if kind < len(SYNTHETIC):
            sound, tilt = list(SYNTHETIC)[kind](self.length, rng), 2 - between(1, 16, rng)
        elif kind == len(SYNTHETIC) and rng.random() < 0.2:  # a voice this fast twitters
            sound = self._excerpt(self.voices, between(3, 12, rng), rng)
            sound = np.diff(sound, n=2, prepend=[0, 0])
        elif kind == len(SYNTHETIC):
            talkers = range(int(between(4, 20, rng)))
            voices = [rng.lognormal(0, 0.3) * self._excerpt(self.voices, 1, rng) for _ in talkers]
            sound = np.sum(voices, axis=0)
        else:
            speed = rng.choice(
                [1, between(0.65, 1.5, rng), between(1.5, 5, rng)], p=[0.2, 0.7, 0.1]
            )
            sound = self._excerpt(_one_of(self.noises, rng), speed, rng)
            sound = sound[::-1] if rng.random() < 0.15 else sound
        if rng.random() < (0.7 if kind == len(SYNTHETIC) else 0.2):
            sound = _reverberant(sound, rng)
        if rng.random() < 0.15:  # it comes and goes
            sound = sound * np.clip(8 * wander(len(sound), 2, rng) + 1, between(0.01, 0.5, rng), 1)
        spectrum = _spectrum(sound)
        if rng.random() < 0.15:  # it fills only an octave or two
            away = (OCTAVES - np.log2(between(700, 7000, rng))) / rng.uniform(0.2, 0.8)
            spectrum, tilt = spectrum * (1 / (1 + away**6) + 1e-3).astype(np.float32)[:, None], 0
        return _coloured(spectrum, rng.uniform(0, 5), rng, tilt)

    @property
    def length(self) -> int:
        return (self.frames - 1) * HOP

    def _excerpt(self, sounds: Sequence[np.ndarray], speed: float, rng: Generator) -> np.ndarray:
        """A random stretch that is not silent, at unit power. A short recording repeats."""
        sound, needed = _one_of(sounds, rng), int(self.length * speed) + 8
        piece = sound.take(np.arange(needed) + rng.integers(len(sound)), mode="wrap")
        if piece.std() < 0.1 * sound[::97].std() or not piece.any():
            return self._excerpt(sounds, speed, rng)
        return _unit(resample(piece, RATE * speed, RATE)[: self.length])


def _one_of(items: Sequence[Any], rng: Generator) -> Any:
    return items[int(rng.integers(len(items)))]


def _snr(rng: Generator) -> float:
    low, high = rng.choice(list(SNRS), p=list(SNRS.values()))
    return float(rng.uniform(low, high))


def _spectrum(sound: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(stft(sound.astype(np.float32)))


def _unit(signal: np.ndarray) -> np.ndarray:
    return signal * float(np.sqrt(signal.size / (np.vdot(signal, signal).real + 1e-20)))


def _coloured(spectrum: np.ndarray, ripple: float, rng: Generator, tilt: float = 0) -> np.ndarray:
    """Through a random filter, at unit power. `ripple` is in dB, and `tilt` in dB per octave."""
    curve = wander(64, between(1, 14, rng), rng)
    decibels = ripple * np.interp(OCTAVES, np.linspace(OCTAVES[0], OCTAVES[-1], 64), curve)
    gains = 10 ** ((decibels + tilt * (OCTAVES - 9)) / 20)
    return _unit(spectrum * gains.astype(np.float32)[:, None])


def _reverberant(sound: np.ndarray, rng: Generator) -> np.ndarray:
    size = int(between(0.1, 0.8, rng) * RATE)
    tail = hiss(size, rng) * np.geomspace(1, 1e-3, size, dtype=np.float32)
    response = tail * between(0.2, 2, rng) / np.linalg.norm(tail)
    response[0] = 1
    return fftconvolve(sound.astype(np.float32), response)[: len(sound)]


def _formants_moved(spectrum: np.ndarray, factor: float) -> np.ndarray:
    """Stretch each frame's envelope along frequency, and leave its harmonics where they are."""
    cepstra = fft.dct(np.log(np.abs(spectrum) + 1e-4), axis=0, norm="ortho")
    cepstra[30:] = 0
    envelopes, bins = fft.idct(cepstra, axis=0, norm="ortho"), np.arange(len(spectrum))
    moved = envelopes[np.minimum(np.round(bins / factor), bins[-1]).astype(int)]
    return spectrum * np.exp(moved - envelopes)
