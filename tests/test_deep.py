"""Deep NMF as users run it, with numpy alone."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile

from nmfsep import Fixed, Free, InputError, fit, learn, read_audio, sdr, separate, wiener_mask
from nmfsep.cli import main
from nmfsep.experiments.corpus import Case
from nmfsep.experiments.log_mmse import log_mmse
from nmfsep.experiments.peers import MASK_NETWORK, PEERS
from nmfsep.models.deep import WEIGHTS_PATH, read_weights
from nmfsep.models.mixture import quiet_level
from nmfsep.models.network import FRAMES, along_time, stretches
from nmfsep.models.settings import DeformationSettings
from nmfsep.models.unfolding import ROWS, unfold, update_ratios
from nmfsep.notebook import recordings
from nmfsep.signals.samples import resample, scale_noise
from nmfsep.signals.spectrogram import istft, stft
from nmfsep.training.starts import deep_start

RATE = 16000
CASE = recordings.mixture("allison", "waves")


def test_a_layer_with_no_network_is_the_engines_update():
    rng = np.random.default_rng(0)
    weights = deep_start(rng, channels=4, layers=1, blocks=1)
    weights["answer1"] *= 0
    weights["exponents1"][:] = [0, 0, 1, 0, 0]
    X = rng.exponential(size=(ROWS, 9))
    start, after = unfold(weights, X, quiet_level(X))
    _, for_D, for_Dn = update_ratios(X, start)

    ones = np.ones((ROWS, 1))
    for name in ("Hex", "Hphi", "Hn", "D", "Dn"):
        values = start.factors | {"D": ones, "Dn": ones}
        f = {key: (Free if key == name else Fixed)(value) for key, value in values.items()}
        speech = (f["Wex"] @ f["Hex"]) * ((f["D"] * f["Wphi"]) @ f["Hphi"])
        fit((X, speech + (f["Dn"] * f["Wn"]) @ f["Hn"]), beta=1, iterations=1, update="textbook")
        expected = f[name].value / (f[name].value.sum(axis=0) if name == "Hex" else 1)
        found = after.factors | {"D": for_D, "Dn": for_Dn}
        np.testing.assert_allclose(found[name], expected, rtol=2e-3)


def test_the_taps_are_a_correlation():
    rng = np.random.default_rng(0)
    taps, rows = rng.normal(size=(2, 3)), rng.normal(size=(2, 20))
    expected = [
        np.correlate(row, [a, 0, b, 0, c], "same")
        for row, (a, b, c) in zip(rows, taps, strict=True)
    ]
    np.testing.assert_allclose(along_time(taps, rows, dilation=2), expected)


@pytest.mark.parametrize("frames", [1, 191, 256, 257, 320, 321, 1251])
def test_the_stretches_cover_every_frame_once(frames):
    total = np.zeros(frames)
    for span, fade in stretches(frames):
        total[span] += fade
        assert len(fade) <= 4 * FRAMES / 3
    np.testing.assert_allclose(total, 1, rtol=1e-6)


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
@pytest.mark.parametrize("repeats", [1, 3])
def test_the_factors_alone_give_the_speech(rate, repeats):
    audio = resample(np.tile(CASE.audio, repeats), RATE, rate)
    result = separate(audio, rate)
    f, settings = result.factors, result.settings
    assert all(matrix.min() >= 0 for matrix in f.values())
    speech = (f["Wex"] @ f["Hex"]) * (f["Wphi"] @ f["Hphi"])
    noise = settings.noise_boost * f["Wn"] @ f["Hn"]
    mask = wiener_mask(speech, noise, settings.mask_exponent, settings.mask_floor)
    mask[:, ~f["Hex"].any(axis=0)] = 1  # silent frames
    sizes = 1024 * rate // RATE, 256 * rate // RATE
    rebuilt = istft(mask * stft(audio, *sizes), len(audio), *sizes)
    np.testing.assert_allclose(rebuilt, result.speech, atol=1e-4)


@pytest.mark.parametrize("pitch", [110, 160, 240])
def test_the_excitation_finds_the_pitch(pitch):
    time = np.arange(2 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.02 * np.sin(9 * time))) / RATE
    buzz = sum(np.sin(k * phase) / k for k in range(1, 20)) * np.sin(2 * np.pi * time) ** 2
    noise = scale_noise(buzz, np.random.default_rng(0).standard_normal(len(buzz)), 10)
    f = separate(buzz + noise, RATE).factors
    loud = np.abs(stft(buzz)).sum(axis=0) > 0.5 * np.abs(stft(buzz)).sum(axis=0).max()
    comb = (f["Wex"] @ f["Hex"])[:, loud].mean(axis=1)
    on, between = (
        comb[np.round((np.arange(2, 6) + k) * pitch / 15.625).astype(int)] for k in (0, 0.5)
    )
    assert on.mean() > 3 * between.mean()


def test_the_default_is_deep_and_beats_the_hand_made_model():
    assert np.array_equal(
        separate(CASE.audio, RATE).speech, separate(CASE.audio, RATE, "deep").speech
    )
    leads = [
        sdr(case.speech, separate(case.audio, RATE).speech)
        - sdr(case.speech, separate(case.audio, RATE, "deformed").speech)
        for case in recordings.mixtures()[::2]
    ]
    assert np.mean(leads) > 1


def test_a_quiet_speaker_after_a_loud_one_is_kept():
    far = recordings.mixture("carlo", "waves", snr=10)
    near = recordings.mixture("june", "waves", snr=10)
    cleaned = separate(np.concatenate([near.audio, 0.15 * far.audio]), RATE).speech
    alone = sdr(far.speech, separate(far.audio, RATE).speech)
    assert sdr(far.speech, cleaned[len(near.audio) :]) > alone - 2


@pytest.mark.parametrize(
    "options", [{"toll": 0}, {"preset": "thesis"}, {"hop": 128}, {"penalties": lambda *_: []}]
)
def test_an_option_of_the_hand_made_model_selects_it(options):
    assert isinstance(separate(CASE.audio[:RATE], RATE, **options).settings, DeformationSettings)
    with pytest.raises(InputError, match="deep "):
        separate(CASE.audio[:RATE], RATE, "deep", **options)


@pytest.mark.parametrize("layers", [-1, 1.5, 4])
def test_a_layer_that_does_not_exist_is_refused(layers):
    with pytest.raises(InputError, match="layers"):
        separate(CASE.audio[:RATE], RATE, layers=layers)


def test_the_command_takes_a_voice_and_settings(tmp_path):
    voice = learn(*recordings.speech_files("allison", "learn"))
    voice.save(tmp_path / "me.npz")
    soundfile.write(tmp_path / "in.wav", CASE.audio, RATE, "FLOAT")

    def command(*options):
        assert main(["separate", str(tmp_path / "in.wav"), *options]) == 0
        return read_audio(tmp_path / "in.speech.wav")[0]

    usual, own = command(), command("--voice", str(tmp_path / "me.npz"))
    np.testing.assert_allclose(
        own, separate(CASE.audio, RATE, "deep", voice=voice).speech, atol=1e-5
    )
    assert not np.allclose(own, usual, atol=1e-4)
    assert sdr(CASE.speech, own) > sdr(CASE.speech, usual) - 0.3
    expected = separate(CASE.audio, RATE, "deformed", toll=0).speech
    np.testing.assert_allclose(command("--set", "toll=0"), expected, atol=1e-5)


def test_separating_needs_no_jax():
    code = "import sys; sys.modules['jax'] = None; import nmfsep; nmfsep.separate([0.1, 0.2], 8000)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_networks_are_small_fully_trained_and_of_one_size():
    assert WEIGHTS_PATH.stat().st_size < 2e6
    deep, plain = read_weights(WEIGHTS_PATH), read_weights(MASK_NETWORK)
    assert np.isfinite(deep["losses"] + plain["losses"]).all()
    sizes = [sum(array.size for array in each.values()) for each in (deep, plain)]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.03)


@pytest.mark.parametrize("peer", ["noisereduce", "log-MMSE", "mask-network"])
def test_each_peer_removes_a_hiss(peer):
    speech = np.pad(CASE.speech, (RATE // 4, 0))
    noise = scale_noise(speech, np.random.default_rng(0).standard_normal(len(speech)), 0)
    assert sdr(speech, PEERS[peer](Case("", "", "", speech, noise))) > 4


def test_log_mmse_follows_a_noise_that_grows():
    noise = np.random.default_rng(0).standard_normal(8 * RATE) * np.repeat([1, 3], 4 * RATE)
    assert log_mmse(noise)[-RATE:].std() < 0.2 * noise[-RATE:].std()
