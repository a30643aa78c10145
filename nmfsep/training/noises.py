"""Synthetic noises. Half an hour of recorded noise is too little to teach what is not speech."""

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from nmfsep.signals.spectrogram import RATE

TABLE = 2048  # samples in one period of a stored waveform


def between(low: float, high: float, rng: Generator) -> float:
    """A random number that is as likely to lie in any octave."""
    return float(low * (high / low) ** rng.random())


def wander(length: int, turns: float, rng: Generator) -> np.ndarray:
    """A random line of unit spread that changes direction about `turns` times."""
    knots = rng.standard_normal(int(turns) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def hiss(length: int, rng: Generator) -> np.ndarray:
    return rng.standard_normal(length, np.float32)


def gusts(length: int, rng: Generator) -> np.ndarray:
    """Hiss whose level drifts, or beats like a machine."""
    if rng.random() < 0.6:
        swell = wander(length, between(1, 60, rng), rng)
    else:
        swell = np.sin(np.arange(length) * 2 * np.pi * between(0.5, 30, rng) / RATE)
    return hiss(length, rng) * np.exp(rng.uniform(0.2, 1.3) * swell)


def hum(length: int, rng: Generator) -> np.ndarray:
    """Mains, a fan or an engine: a pitch that holds, or wavers slowly."""
    waver = between(1e-4, 0.1, rng) * wander(length, between(0.5, 6, rng), rng)
    tone = _periodic(between(25, 500, rng) * np.exp(waver), rng)
    return tone + between(0.003, 0.5, rng) * hiss(length, rng)


def beeps(length: int, rng: Generator) -> np.ndarray:
    """Whines, alarms and sirens."""
    phase = np.arange(length) / RATE * between(0.3, 8, rng) + rng.random()
    sweep = rng.choice([0, 0, 0.05, 0.3]) * np.sin(2 * np.pi * phase)
    tone = _periodic(between(200, 5000, rng) * np.exp(sweep), rng)
    return tone * (phase % 1 < rng.uniform(0.2, 1.6))


def calls(length: int, rng: Generator) -> np.ndarray:
    """Gliding cries and whistles, higher than a voice."""
    sound, pitch, seconds = np.zeros(length), between(450, 6000, rng), between(0.04, 0.6, rng)
    for start in rng.integers(length - RATE // 10, size=1 + int(rng.uniform(0.3, 2) / seconds)):
        piece = sound[start : start + int(seconds * rng.uniform(0.5, 1.5) * RATE)]
        glide = np.exp(0.15 * wander(len(piece), rng.uniform(0, 4), rng))
        piece += rng.lognormal(0, 0.5) * np.hanning(len(piece)) * _periodic(pitch * glide, rng)
    return sound


def knocks(length: int, rng: Generator) -> np.ndarray:
    """Clicks, steps, typing and crockery: impulses that ring."""
    sound, time = np.zeros(length, np.float32), np.arange(RATE // 2) / RATE
    for _ in range(rng.integers(1, 4)):
        count, strikes = int(between(1, 40, rng)), np.zeros(length, np.float32)
        regular = ((np.arange(count) + rng.random()) * (length - 1) / count).astype(int)
        moments = regular if rng.random() < 0.3 else rng.integers(length, size=count)
        strikes[moments] = rng.lognormal(0, 0.7, count)
        ring = hiss(len(time), rng) * np.exp(-time / between(0.001, 0.1, rng))
        for _ in range(rng.choice([0, 0, 2, 6])):
            mode = np.sin(2 * np.pi * between(150, 7500, rng) * time)
            ring += rng.lognormal(-0.5, 1) * mode * np.exp(-time / between(0.01, 0.15, rng))
        sound += fftconvolve(strikes, ring.astype(np.float32))[:length]
    return sound


def music(length: int, rng: Generator) -> np.ndarray:
    """Notes of a scale, struck or held."""
    sound, key, beat = np.zeros(length), between(55, 330, rng), int(between(0.12, 0.8, rng) * RATE)
    decay = between(0.1, 3, rng) * RATE
    for start in np.repeat(np.arange(0, length, beat), rng.integers(1, 4)):
        piece = sound[start : start + beat * rng.integers(1, 4)]
        pitch = key * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 11]) / 12 + rng.integers(3))
        fade = np.exp(-np.arange(len(piece)) / decay)
        piece += rng.lognormal(0, 0.4) * fade * _periodic(np.full(len(piece), pitch), rng)
    return sound


def _periodic(hertz: np.ndarray, rng: Generator) -> np.ndarray:
    """A random timbre at unit power, at a pitch that is given for each sample."""
    harmonics = np.arange(1, max(RATE / 2 / hertz.max(), 2))
    strengths = rng.lognormal(0, 0.8, len(harmonics)) / harmonics ** rng.uniform(0.3, 2.5)
    period = np.fft.irfft([0, *strengths * np.exp(2j * np.pi * rng.random(len(harmonics)))], TABLE)
    return (period / period.std())[(np.cumsum(hertz) * TABLE / RATE).astype(int) % TABLE]


# Each kind, with its share of all training noise. Recordings and babble make up the rest.
SYNTHETIC = {
    hiss: 0.12,
    gusts: 0.06,
    hum: 0.04,
    beeps: 0.02,
    calls: 0.06,
    knocks: 0.09,
    music: 0.04,
}
