import librosa
import numpy as np
import pytest

from nmfsep import InputError, istft, stft
from nmfsep.signals.bands import Bands
from nmfsep.signals.envelopes import cepstral_smoothing, periodicity, true_envelope
from nmfsep.signals.excitations import combs, pitches
from nmfsep.signals.smoothing import hats
from nmfsep.signals.spectrogram import frequencies, power

RATE = 16000


def vowel(pitch, gain=lambda f: 1):
    time = np.arange(RATE) / RATE
    harmonics = np.arange(pitch, RATE / 2, pitch)
    return sum(gain(f) * np.cos(2 * np.pi * f * time) for f in harmonics)


@pytest.mark.parametrize(("window", "hop"), [(1024, 256), (512, 200), (2048, 1024)])
def test_the_transforms_are_librosas(window, hop):
    rng = np.random.default_rng(0)
    audio = rng.standard_normal((2, 9000))
    spectrum = stft(audio, window, hop)
    np.testing.assert_allclose(
        spectrum, librosa.stft(audio, n_fft=window, hop_length=hop), atol=1e-4
    )
    masked = spectrum * rng.random(spectrum.shape)
    expected = librosa.istft(masked, hop_length=hop, length=9000)
    np.testing.assert_allclose(istft(masked, 9000, window, hop), expected, atol=1e-5)


def test_any_signal_survives_the_round_trip():
    rng = np.random.default_rng(0)
    for _ in range(50):
        audio, window = rng.standard_normal(rng.integers(1, 3000)), int(rng.integers(16, 900))
        hop = int(rng.integers(2, window // 3))
        back = istft(stft(audio, window, hop), len(audio), window, hop)
        np.testing.assert_allclose(back, audio, atol=1e-4)


def test_the_inverse_refuses_a_spectrum_that_does_not_match():
    spectrum = stft(np.ones(2000), 512, 128)
    with pytest.raises(InputError, match="window"):
        istft(spectrum, 2000)
    with pytest.raises(InputError, match="frames"):
        istft(spectrum, 2000, 512, 256)
    with pytest.raises(InputError, match="transpose"):
        stft(np.ones((2000, 2)))


def test_the_thesis_comb_grid_has_256_pitches():
    assert len(pitches(0.1)) == 256 and pitches(0.1)[0] == 80 and pitches(0.1)[-1] < 350


@pytest.mark.parametrize("pitch", [85, 131, 207, 340])
def test_a_pulse_train_matches_the_comb_of_its_pitch(pitch):
    grid = pitches(0.1)
    W = np.sqrt(combs(frequencies(), grid))
    likeness = np.sqrt(power(vowel(pitch))[:, 30]) @ W / np.linalg.norm(W, axis=0)
    assert grid[likeness.argmax()] == pytest.approx(pitch, rel=0.005)


def test_the_true_envelope_touches_the_peaks_that_smoothing_cuts():
    audio = vowel(250, lambda f: 1 / (1 + ((f - 1500) / 900) ** 2))
    X = power(audio + 0.01 * np.random.default_rng(0).standard_normal(RATE))[:, 30:31]
    peaks = np.arange(32, 300, 16)
    assert np.abs(10 * np.log10(true_envelope(X, passes=200) / X)[peaks]).max() < 1
    assert (10 * np.log10(np.exp(cepstral_smoothing(np.log(X))) / X)[peaks]).max() < -15


def test_periodicity_tells_a_vowel_from_hiss():
    hiss = np.random.default_rng(0).standard_normal(RATE)
    assert periodicity(power(vowel(125)), RATE)[5:-5].min() > 0.8
    assert periodicity(power(hiss), RATE)[5:-5].max() < 0.3


@pytest.mark.parametrize(("frames", "span"), [(1, 5), (2, 5), (10, 0), (50, 1.9), (50, 300)])
def test_hats_interpolate_as_numpy_does(frames, span):
    B = hats(frames, span)
    values = np.random.default_rng(0).random(B.shape[0])
    expected = np.interp(np.arange(frames), np.linspace(0, frames - 1, len(values)), values)
    np.testing.assert_allclose(values @ B, expected, atol=1e-6)


def test_bands_keep_low_bins_and_the_total_power():
    X, bands = np.random.default_rng(0).random((513, 4)), Bands(frequencies(), 2000)
    pooled = bands.pool(X)
    assert len(pooled) < 260
    np.testing.assert_allclose(pooled[:128], X[:128], rtol=1e-6)
    np.testing.assert_allclose(bands.spread(pooled).sum(axis=0), X.sum(axis=0), rtol=1e-5)
