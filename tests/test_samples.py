import numpy as np
import pytest

from nmfsep.errors import InputError
from nmfsep.signals.samples import as_audio, resample, scale_noise


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_kept(dtype):
    audio = np.array([[0.5, -2.0], [0.0, 1.0]], dtype)
    assert as_audio(audio, 16000) is audio


@pytest.mark.parametrize(
    "pcm",
    [
        np.array([-128, 0, 64], np.int8),
        np.array([0, 128, 192], np.uint8),
        np.array([-(2**15), 0, 2**14], ">i2"),
        np.array([0, 2**15, 3 * 2**14], np.uint16),
        np.array([-(2**31), 0, 2**30], np.int32),
        [-(2**15), 0, 2**14],
    ],
)
def test_integers_are_scaled_to_full_scale(pcm):
    before = list(pcm)
    assert as_audio(pcm, 16000).tolist() == [-1, 0, 0.5]
    assert list(pcm) == before


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        ([], 16000, "no samples"),
        ([0.0, np.nan], 16000, "NaN"),
        ([0.0, np.inf], 16000, "infinite"),
        ([1j], 16000, "real numbers"),
        ("speech.wav", 16000, "not a path"),
        ([[0.0], [0.0, 1.0]], 16000, "different lengths"),
        (np.zeros((2, 2, 2)), 16000, "must be"),
        (np.zeros((1000, 2)), 16000, "transpose"),
        (np.zeros((33, 1000)), 16000, "33 channels"),
        ([0, 2**20], 16000, "unknown full scale"),
        ([0.0], 16, "rate of 16 Hz"),
        ([0.0], 384000, "rate of 384000 Hz"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(audio, rate, cause):
    with pytest.raises(InputError, match=cause):
        as_audio(audio, rate)


def test_resampling_keeps_each_channel_in_time():
    def tones(rate):
        return np.sin(2 * np.pi * np.outer([440, 1000], np.arange(rate) / rate))

    resampled = resample(tones(44100), 44100, 16000)
    np.testing.assert_allclose(resampled[:, 200:-200], tones(16000)[:, 200:-200], atol=1e-4)


@pytest.mark.parametrize("noise_length", [300, 5000])
@pytest.mark.parametrize("shape", [(1000,), (2, 1000)])
def test_scaled_noise_has_the_shape_and_the_ratio(shape, noise_length):
    rng = np.random.default_rng(0)
    speech = rng.normal(size=shape)
    noise = scale_noise(speech, rng.normal(size=noise_length), -5)
    assert noise.shape == shape
    assert 10 * np.log10(np.sum(speech**2) / np.sum(noise**2)) == pytest.approx(-5)


def test_silence_has_no_signal_to_noise_ratio():
    with pytest.raises(InputError, match="silent"):
        scale_noise(np.ones(10), np.zeros(10), 0)
