from functools import cache, partial

import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from nmfsep import (
    InputError,
    default_voice,
    learn,
    read_audio,
    sdr,
    separate,
    si_sdr,
    stft,
    wiener_mask,
)
from nmfsep.notebook import recordings
from nmfsep.signals.samples import resample, scale_noise
from nmfsep.tasks.methods import METHODS

RATE = 16000
CASE = recordings.mixture("allison", "waves")
SAMPLE = recordings.noise_sample("waves")[: 2 * RATE]
SHORT = CASE.audio[: 2 * RATE]


def run(audio, method, rate=RATE, sample=SAMPLE):
    voices = [default_voice(), other_voice()] if "identity" in method else None
    sample = sample if method == "supervised" else None
    return separate(audio, rate, method, voice=voices, noise_sample=sample)


@cache
def other_voice():
    return learn(*recordings.speech_files("reader", "learn"))


def snr(reference, estimate):
    return 10 * np.log10(np.sum(reference**2) / np.sum((estimate - reference) ** 2))


@pytest.fixture(scope="module", params=["deep", "deformed"])
def clean(request):
    return partial(separate, method=request.param)


@pytest.fixture(scope="module")
def baseline(clean):
    return sdr(CASE.speech, clean(CASE.audio, RATE).speech)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_cleans_a_real_mixture(method):
    audio = CASE.audio
    audio.setflags(write=False)
    result = run(audio, method)
    assert sdr(CASE.speech, result.speech) > sdr(CASE.speech, audio) + 3
    np.testing.assert_allclose(result.speech + result.noise, audio, atol=1e-6)
    # A trained layer is not bound to descend.
    assert np.all(np.diff(result.costs[:: 3 if method == "deep" else 1]) < 0)


def test_the_factors_line_up_with_the_spectrogram(clean):
    audio = np.pad(SHORT, (RATE, 0))
    factors = clean(audio, RATE).factors
    assert set(factors) == {"Wex", "Hex", "Wphi", "Hphi", "Wn", "Hn", "D"}
    for part in ("ex", "phi", "n"):
        V = factors[f"W{part}"] @ factors[f"H{part}"]
        assert V.shape == stft(audio).shape
        assert not V[:, :55].any() and V[:, 65:].all()


def test_the_thesis_preset_has_its_sizes():
    result = separate(SHORT, RATE, preset="thesis")
    assert result.factors["Wex"].shape == (1025, 256 + 100)
    assert result.factors["Wn"].shape == (1025, 25)
    assert sdr(CASE.speech[: len(SHORT)], result.speech) > sdr(CASE.speech[: len(SHORT)], SHORT) + 3


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 96000])
def test_any_rate_works_as_well(rate, baseline, clean):
    speech, audio = (resample(x, RATE, rate) for x in (CASE.speech, CASE.audio))
    cleaned = clean(audio, rate).speech
    assert cleaned.shape == audio.shape
    assert sdr(*(resample(x, rate, RATE) for x in (speech, cleaned))) > baseline - 0.5


def test_speech_above_8_khz_is_kept_and_noise_there_removed(clean):
    rate, rng = 48000, np.random.default_rng(0)
    speech = resample(CASE.speech, RATE, rate)
    # Staged brilliance: the speech's own top octave, moved up by 8 kHz.
    top = sosfiltfilt(butter(8, 4000, "high", fs=rate, output="sos"), speech)
    speech = speech + top * np.cos(2 * np.pi * 8000 * np.arange(len(top)) / rate)
    audio = speech + scale_noise(speech, rng.standard_normal(len(speech)), 25)
    above = butter(8, 9000, "high", fs=rate, output="sos")
    cleaned = clean(audio, rate).speech
    speech, audio, cleaned = (sosfiltfilt(above, x) for x in (speech, audio, cleaned))
    assert snr(speech, cleaned) > max(snr(speech, audio) + 3, 4)


@pytest.mark.parametrize("method", METHODS)
def test_empty_bands_do_not_silence_the_speech(method):
    telephone = butter(12, [300, 3400], "band", fs=RATE, output="sos")
    speech, audio, sample = (
        resample(sosfiltfilt(telephone, x), RATE, 48000) for x in (CASE.speech, CASE.audio, SAMPLE)
    )
    cleaned = run(audio, method, 48000, sample).speech
    assert snr(speech, cleaned) > snr(speech, audio) + 2


def test_channels_keep_their_gains_even_in_antiphase_or_silent(clean):
    mono = clean(SHORT, RATE).speech
    gains = np.array([[1], [-1], [0.25], [0]], np.float32)
    np.testing.assert_allclose(clean(gains * SHORT, RATE).speech, gains * mono, atol=1e-3)


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1e9, 1e30])
def test_the_level_only_scales_the_result(scale, clean):
    expected = clean(SHORT, RATE).speech
    np.testing.assert_allclose(clean(SHORT * scale, RATE).speech / scale, expected, atol=1e-3)


def test_integer_samples_give_the_same_speech(clean):
    pcm = np.round(SHORT / 4 * 2**15).astype(np.int16)
    expected = clean(SHORT / 4, RATE).speech
    np.testing.assert_allclose(clean(pcm, RATE).speech, expected, atol=1e-3)


@pytest.mark.parametrize("speaker", recordings.SPEAKERS[:4])
def test_clean_speech_comes_through(speaker):
    speech = recordings.speech(speaker)
    assert snr(speech, separate(speech, RATE, "deformed").speech) > 25


@pytest.mark.parametrize("speaker", recordings.SPEAKERS[:4])
def test_most_clean_speech_comes_through_deep_nmf(speaker):
    sentences = [read_audio(path)[0] for path in recordings.speech_files(speaker, "test")]
    ratios = [snr(speech, separate(speech, RATE).speech) for speech in sentences]
    # It can take a lone syllable for a noise, as it does the first of June's.
    assert np.median(ratios) > 25 and min(ratios) > 15


@pytest.mark.parametrize("seconds", [0.3, 5, 45])
@pytest.mark.parametrize("dither", [0, 2**-15])
def test_silence_at_the_start_does_no_harm(seconds, dither, baseline, clean):
    silence = dither * np.random.default_rng(0).integers(-1, 2, int(seconds * RATE))
    cleaned = clean(np.concatenate([silence, CASE.audio]), RATE).speech
    assert sdr(CASE.speech, cleaned[len(silence) :]) > baseline - 0.3


def test_a_noise_that_starts_late_is_removed(baseline, clean):
    calm = 0.1 * recordings.noise_sample("waves")[: 3 * RATE]
    cleaned = clean(np.concatenate([calm, CASE.audio]), RATE).speech
    assert sdr(CASE.speech, cleaned[len(calm) :]) > baseline - 2


@pytest.mark.parametrize("method", ["deep", "deformed", "fixed"])
def test_birdsong_is_not_taken_for_speech(method):
    cases = [case for case in recordings.mixtures() if case.noise_name == "birds"]
    scores = [sdr(case.speech, run(case.audio, method).speech) for case in cases]
    assert min(scores) > 0 and np.mean(scores) > 4


@pytest.mark.parametrize("edit", ["fades", "dropouts"])
def test_an_edited_recording_is_not_mistaken_for_a_clean_one(edit, baseline, clean):
    time = np.arange(len(CASE.audio)) / RATE
    from_an_end = np.minimum(time, time[::-1])
    gain = 1e-5 ** (1 - from_an_end / 0.3).clip(0) if edit == "fades" else time % 1.3 < 1.1
    assert sdr(gain * CASE.speech, clean(gain * CASE.audio, RATE).speech) > baseline / 2


@pytest.mark.parametrize("method", METHODS)
def test_odd_signals_stay_finite(method):
    time = np.arange(RATE) / RATE
    click = np.zeros(RATE)
    click[500] = 1
    for audio in (SHORT[:1], SHORT[:300], click, np.ones(RATE), np.sin(2 * np.pi * 1000 * time)):
        result = run(audio, method)
        assert result.speech.shape == audio.shape
        assert np.abs(result.speech).max() <= 1.5 * np.abs(audio).max()
    silent = run(np.zeros((2, RATE)), method)
    assert not silent.speech.any() and not silent.noise.any()


def test_a_long_recording_is_cleaned_in_blocks_that_join_exactly(clean):
    speech = np.concatenate([recordings.speech("allison", index % 3) for index in range(10)])
    audio = speech + scale_noise(speech, recordings.noise("waves"), 0)
    result = clean(audio, RATE)
    assert len(result.blocks) > 1
    assert si_sdr(speech, result.speech) > 5
    np.testing.assert_allclose(clean(audio, RATE, mask_floor=1).speech, audio, atol=1e-5)


@pytest.mark.parametrize("setting", ["pitch_sparsity", "phone_sparsity"])
def test_sparsity_concentrates_the_activations(setting):
    def top_share(weight):
        factors = separate(SHORT, RATE, **{setting: weight}).factors
        H = factors["Hex" if setting == "pitch_sparsity" else "Hphi"]
        return np.mean(H.max(axis=0) / H.sum(axis=0))

    assert top_share(0.3) > 1.5 * top_share(0)


def test_coherence_keeps_unvoiced_phones_off_the_combs():
    voice = learn(*recordings.speech_files("allison", "learn"))

    def clash(weight):
        factors = separate(CASE.speech, RATE, "fixed", voice=voice, coherence=weight).factors
        Hex, Hphi = factors["Hex"], factors["Hphi"]
        return np.sum(Hex[:-1].sum(axis=0) * Hphi[~voice.voiced].sum(axis=0))

    assert clash(10) < clash(0) / 2


def test_the_wiener_mask_is_a_share_and_safe_at_zero():
    mask = wiener_mask(np.array([3.0, 0, 0, 2]), np.array([1.0, 0, 5, 0]))
    np.testing.assert_allclose(mask, [0.75, 0, 0, 1])
    assert wiener_mask(np.float32([1e9, 1e-9]), np.float32(1), exponent=20).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [
        (np.stack([SHORT, SHORT], axis=1), {}, "transpose"),
        (SHORT * np.nan, {}, "NaN"),
        (SHORT[:0], {}, "no samples"),
        (SHORT, {"method": "magic"}, "deformed, fixed"),
        (SHORT, {"preset": "slow"}, "thesis"),
        (SHORT, {"method": "supervised"}, "noise sample"),
        (SHORT, {"noise_sample": SHORT}, "noise sample"),
        (SHORT, {"method": "supervised", "noise_sample": 0 * SHORT}, "silent"),
        (SHORT, {"tol": 1}, "no setting 'tol'"),
        (SHORT, {"toll": -1}, "toll"),
        (SHORT, {"noise_bases": 0}, "noise_bases"),
        (SHORT, {"hop": 1024}, "hops"),
        (SHORT, {"voice": "nobody.npz"}, "nobody.npz"),
    ],
)
def test_bad_input_is_named(audio, options, cause):
    with pytest.raises(InputError, match=cause):
        separate(audio, RATE, **options)
