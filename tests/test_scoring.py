import sys
from pathlib import Path

import numpy as np
import pytest
from mir_eval.separation import bss_eval_sources

from nmfsep.errors import InputError
from nmfsep.files.audio import read_audio
from nmfsep.signals.samples import resample, scale_noise
from nmfsep.tasks.scoring import pesq, score, sdr, si_sdr

DATA = Path(__file__).parents[1] / "data"
SPEECH, RATE = read_audio(DATA / "speech/allison/08.flac")
SPEECH = SPEECH[: 2 * RATE].astype(float)
NOISE = scale_noise(SPEECH, read_audio(DATA / "noise/cafe.flac")[0].astype(float), 0)
ESTIMATE = np.tanh(3 * np.convolve(SPEECH + 0.2 * NOISE, [0.7, 0.3])[:-1]) / 3


@pytest.fixture
def p862():
    return pytest.importorskip("pesq")


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:no PESQ")
@pytest.mark.parametrize("rate", [16000, 44100])
def test_ratios_agree_with_mir_eval(rate):
    signals = resample(np.stack([SPEECH, NOISE, ESTIMATE])[:, :RATE], RATE, rate)
    speech, noise, estimate = np.round(signals * 2**15) / 2**15
    expected = bss_eval_sources(
        np.stack([speech, noise]), np.stack([estimate, noise]), compute_permutation=False
    )
    scores = score(speech, estimate, rate, noise=noise)
    found = [scores["sdr"], scores["sir"], scores["sar"]]
    np.testing.assert_allclose(found, np.array(expected)[:3, 0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("gain", [1e-9, -1, 1e9])
def test_si_sdr_of_orthogonal_noise_is_its_snr_at_any_gain(gain):
    assert si_sdr([1.0, 0.0], gain * np.array([1, 0.1])) == pytest.approx(20)


def test_sdr_forgives_a_delay_and_si_sdr_does_not():
    speech = np.pad(SPEECH, (0, 40))
    assert sdr(speech, np.roll(speech, 40)) > 100
    assert si_sdr(speech, np.roll(speech, 40)) < 0


@pytest.mark.filterwarnings("error")
def test_identical_signals_get_the_best_finite_scores(p862):
    best = {"sdr": 150, "si_sdr": 150, "sir": 150, "sar": 150, "pesq": 4.55, "pesq_wb": 4.64}
    assert score(SPEECH, SPEECH, RATE, noise=NOISE) == pytest.approx(best, abs=0.01)


def test_channels_are_averaged(p862):
    left, right = score(SPEECH, ESTIMATE, RATE), score(SPEECH, SPEECH + NOISE, RATE)
    both = score([SPEECH, SPEECH], [ESTIMATE, SPEECH + NOISE], RATE)
    assert list(both) == ["sdr", "si_sdr", "pesq", "pesq_wb"]
    assert both == pytest.approx({key: (left[key] + right[key]) / 2 for key in both})


@pytest.mark.parametrize(
    ("reference", "estimate", "noise", "cause"),
    [
        (SPEECH, ESTIMATE[:-1], None, "estimate.*number of samples"),
        (SPEECH, [ESTIMATE, ESTIMATE], None, "number of channels"),
        (SPEECH, ESTIMATE, NOISE[:-1], "noise.*number of samples"),
        (0 * SPEECH, ESTIMATE, None, "reference is silent"),
        (SPEECH, 0 * ESTIMATE, None, "estimate is silent"),
        (SPEECH, np.nan * ESTIMATE, None, "estimate holds NaN"),
    ],
)
def test_what_cannot_be_scored_says_why(reference, estimate, noise, cause):
    with pytest.raises(InputError, match=cause):
        score(reference, estimate, RATE, noise=noise)


@pytest.mark.parametrize("mode", ["nb", "wb"])
def test_pesq_is_the_packages_at_16_khz(p862, mode):
    expected = p862.pesq(RATE, SPEECH, ESTIMATE, mode)
    assert pesq(SPEECH, ESTIMATE, RATE, wide=mode == "wb") == expected
    high = resample(np.stack([SPEECH, ESTIMATE]), RATE, 48000)
    assert pesq(*high, 48000, wide=mode == "wb") == pytest.approx(expected, abs=0.05)


def test_8_khz_has_only_narrow_band_pesq(p862):
    low = resample(np.stack([SPEECH, ESTIMATE]), RATE, 8000)
    with pytest.warns(UserWarning, match="wide-band.*8 kHz"):
        scores = score(*low, 8000)
    assert (scores["pesq"], scores["pesq_wb"]) == (p862.pesq(8000, *low, "nb"), None)


def test_pesq_of_more_utterances_than_its_tables_hold(p862):
    word = np.pad(resample(SPEECH, RATE, 8000)[2000:4400], (0, 2400))
    speech = np.pad(np.tile(word, 70), (0, 30 * 8000))
    assert pesq(speech, speech, 8000) == pytest.approx(4.55, abs=0.01)


@pytest.mark.parametrize(
    ("audio", "reason"),
    [(SPEECH[4000:6000], "shorter"), (np.pad(SPEECH[4000:4800], RATE), "no speech")],
)
def test_impossible_pesq_is_none_with_the_reason(p862, audio, reason):
    with pytest.warns(UserWarning, match=reason):
        assert pesq(audio, audio, RATE) is None


def test_missing_pesq_package_gives_one_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "pesq", None)
    with pytest.warns(UserWarning, match="pip install") as warned:
        scores = score(SPEECH, ESTIMATE, RATE)
    assert (scores["pesq"], scores["pesq_wb"], len(warned)) == (None, None, 1)
