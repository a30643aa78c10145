"""Training, on a network small enough to compile in a moment."""

from itertools import islice

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import soundfile
from jax.test_util import check_grads

from nmfsep import InputError, read_audio
from nmfsep.experiments.corpus import HELD_OUT, UNHEARD_KINDS
from nmfsep.models.deep import read_weights, shipped_weights
from nmfsep.models.unfolding import BANDS, unfold
from nmfsep.notebook import recordings
from nmfsep.signals.spectrogram import stft
from nmfsep.training import __main__ as command
from nmfsep.training import descent, losses, mixtures
from nmfsep.training.material import training_material
from nmfsep.training.noises import SYNTHETIC
from nmfsep.training.starts import deep_start, plain_start

RATE = 16000
VOICE, _ = read_audio(recordings.DATA / "training/russian.flac")
HISS = np.random.default_rng(0).standard_normal(RATE).astype(np.float32)
MATERIAL = mixtures.Material([VOICE], [[HISS]], frames=32)


@pytest.fixture(autouse=True)
def small_rounds(monkeypatch):
    monkeypatch.setattr(mixtures, "POOL", 12)
    monkeypatch.setattr(descent, "STEPS", 10)


def examples(count, seed=0):
    return list(islice(MATERIAL.examples(np.random.default_rng(seed)), count))


@pytest.mark.parametrize("kind", SYNTHETIC)
def test_every_synthetic_noise_sounds(kind):
    for seed in range(10):
        sound = kind(3 * RATE, np.random.default_rng(seed))
        assert sound.shape == (3 * RATE,) and np.isfinite(sound).all() and sound.any()


def test_examples_are_seeded_and_run_from_loud_noise_to_clean():
    drawn = examples(300)
    assert np.array_equal(drawn[5].X, examples(6)[5].X)
    assert not np.array_equal(drawn[0].X, examples(1, seed=1)[0].X)
    assert [each.X.mean() for each in drawn] == pytest.approx([1] * 300, rel=1e-4)
    shares = [each.speech.mean() for each in drawn]
    assert min(shares) < 0.01 and np.isclose(shares, 1, atol=1e-3).any()


@pytest.mark.parametrize(
    ("voices", "noises"),
    [([], [[HISS]]), ([VOICE], []), ([VOICE], [[0 * HISS]]), ([VOICE], [[HISS[None]]])],
)
def test_material_that_cannot_be_mixed_is_refused(voices, noises):
    with pytest.raises(InputError, match="train"):
        mixtures.Material(voices, noises)


def test_the_distortion_by_bands_is_the_complex_spectrograms():
    speech, noise = stft(VOICE[RATE : 2 * RATE]), stft(0.05 * HISS)
    example = mixtures.example(speech, noise)
    mask = np.random.default_rng(0).random(example.X.shape)
    error = np.abs(BANDS.spread(mask) * (speech + noise) - speech) ** 2
    expected = error.mean() / BANDS.pool(np.abs(speech + noise) ** 2).mean()
    assert np.exp(losses._distortion(mask, example)) == pytest.approx(expected + 3e-4, rel=1e-3)


def test_moving_the_formants_leaves_the_harmonics():
    bins = np.arange(513)[:, None]
    comb = 0.05 + (bins % 10 == 0)
    moved = mixtures._formants_moved(comb * np.exp(3 * np.exp(-(((bins - 100) / 30) ** 2))), 1.2)
    assert moved.argmax() == 120


def test_numpy_and_jax_give_the_same_factors():
    [example] = examples(1)
    ours = unfold(shipped_weights(), example.X, example.floor)[-1]
    theirs = jax.jit(unfold)(shipped_weights(), example.X, example.floor)[-1]
    assert isinstance(ours.noise, np.ndarray) and ours.noise.dtype == np.float32
    np.testing.assert_allclose(ours.speech, theirs.speech, rtol=0.01, atol=1e-7)
    np.testing.assert_allclose(ours.noise, theirs.noise, rtol=0.01, atol=1e-7)


def test_gradients_through_the_layers_match_finite_differences():
    [example] = examples(1)
    with jax.enable_x64():
        weights = deep_start(np.random.default_rng(0), channels=4, layers=1, blocks=1)
        weights, example = jax.tree.map(lambda x: jnp.asarray(x, float), (weights, example))

        @jax.jit
        def loss(weights):
            return losses._distortion(losses._mask(unfold(weights, *example[:2])[-1]), example)

        check_grads(loss, [weights], order=1, modes=["rev"], eps=1e-7, rtol=1e-3)


def test_training_descends_and_resumes_to_the_same_weights(tmp_path):
    start = plain_start(np.random.default_rng(0), channels=8, blocks=1)

    def run(**options):
        return descent.train(start, losses.plain_loss, MATERIAL, 3, batch=4, rate=0.02, **options)

    first = next(run(checkpoint=tmp_path / "run.npz"))
    assert np.isnan(first.losses).tolist() == [False, True, True]
    *_, resumed = run(checkpoint=tmp_path / "run.npz")
    *_, whole = run()
    assert all(np.array_equal(resumed.weights[name], whole.weights[name]) for name in start)

    loss = jax.jit(losses.plain_loss)
    before, after = ([loss(w, each) for each in examples(40, 9)] for w in (start, whole.weights))
    assert np.mean(after) < np.mean(before) - 0.1


@pytest.fixture
def corpus(tmp_path):
    """Staged: all that training must leave alone is unreadable."""
    allowed = ["speech/train/1/a.flac", "noise/train/city.flac", "noise/events/train/rain/a.ogg"]
    barred = [f"speech/train/{HELD_OUT[0]}/a.flac", "speech/test/2/a.flac", "noise/test/car.flac"]
    barred += ["noise/events/test/rain/a.ogg", "noise/train/bike.flac"]
    barred += [f"noise/events/train/{kind}/a.ogg" for kind in UNHEARD_KINDS[1:]]
    for name in allowed + barred:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("not sound")
    for name in allowed:
        soundfile.write(tmp_path / name, VOICE[: 4 * RATE], RATE)
    return tmp_path


def test_training_reads_no_test_or_validation_file(corpus):
    material = training_material(corpus)
    assert len({id(voice) for voice in material.voices}) == 1 and len(material.noises) == 2


def test_the_command_writes_weights_that_run(corpus, monkeypatch):
    monkeypatch.setattr(command, "deep_start", lambda rng: deep_start(rng, 4, 1, 1))
    command.main(["deep", str(corpus / "mine.npz"), "--corpus", str(corpus), "--rounds", "1"])
    weights, [example] = read_weights(corpus / "mine.npz"), examples(1)
    assert np.isfinite(weights["losses"]).all()
    assert np.isfinite(unfold(weights, example.X, example.floor)[-1].speech).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--rounds", "0"], "rounds"), (["--seed", "-1"], "seed"), ([], "corpus")],
)
def test_the_command_names_bad_input(options, cause, tmp_path, capsys):
    with pytest.raises(SystemExit):
        command.main(["deep", str(tmp_path / "out.npz"), "--corpus", str(tmp_path), *options])
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
