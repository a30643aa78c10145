"""The learnt prior: its step, what it learns from a population, and the method built on it."""

from dataclasses import asdict

import numpy as np
import pytest
import soundfile
from scipy.optimize import approx_fprime, minimize
from sklearn.decomposition import PCA

from nmfsep import Free, InputError, Voice, divergence, fit, learn, sdr, separate
from nmfsep.cli import main
from nmfsep.engine import LogNormal
from nmfsep.engine.divergence import Divergence
from nmfsep.engine.lognormal import NewtonStepper
from nmfsep.experiments import corpus, thesis
from nmfsep.experiments.prior import gather, speaker_shapes
from nmfsep.models.population import (
    GRID,
    POPULATION_PATH,
    STEP,
    Population,
    centred,
    default_prior,
    from_grid,
    learn_prior,
    shapes_of,
)
from nmfsep.models.voice import default_voice
from nmfsep.notebook import recordings
from nmfsep.signals.samples import resample
from nmfsep.tasks.methods import METHODS

RATE = 16000
CASE = recordings.mixture("allison", "waves")
SHORT = CASE.audio[: 2 * RATE]


def toy(seed=0, frames=30):
    """Directions, a true z, W, H, and a draw from the Itakura-Saito model that they make."""
    rng = np.random.default_rng(seed)
    U, z = rng.normal(0, 0.4, (12, 3, 4)), rng.normal(size=4)
    W, H = rng.lognormal(size=(12, 3)), rng.lognormal(size=(3, frames))
    return U, z, W, H, rng.exponential((np.exp(U @ z) * W) @ H)


def cost(z, U, W, H, X, beta, weight):
    return divergence(X, (np.exp(U @ z) * W) @ H, beta) + weight * z @ z / 2


@pytest.mark.parametrize("beta", [0, 0.5, 1, 2])
def test_under_a_heavy_prior_the_step_is_the_gradient_by_finite_differences(beta):
    U, _, W, H, X = toy()
    D, weight = LogNormal(U, 1e12), 1e12
    step = NewtonStepper(D.z, [Divergence(X, (D * W) @ H, beta=beta), D.prior]).step()
    slope = approx_fprime(np.zeros(4), cost, 1e-7, U, W, H, X, beta, 0)
    np.testing.assert_allclose(-weight * step[:, 0], slope, rtol=1e-4)


@pytest.mark.parametrize("update", ["fast", "textbook"])
@pytest.mark.parametrize("beta", [0, 1])
def test_the_fit_finds_the_minimum_that_scipy_does(beta, update):
    U, _, W, H, X = toy()
    D = LogNormal(U, 20)
    costs = fit((X, (D * W) @ H), penalties=[D.prior], beta=beta, update=update, tolerance=1e-12)
    best = minimize(cost, np.zeros(4), (U, W, H, X, beta, 20))
    np.testing.assert_allclose(D.z.value[:, 0], best.x, atol=1e-3)
    assert costs[-1] == pytest.approx(best.fun)


@pytest.mark.parametrize("update", ["fast", "textbook"])
@pytest.mark.parametrize("beta", [0, 1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_the_cost_never_rises(seed, beta, update):
    U, _, W, H, X = toy(seed)
    D = LogNormal(5 * U, 0.01)
    model = (D * W) @ Free(H)
    costs = fit((1e3 * X, model), penalties=[D.prior], beta=beta, update=update, iterations=20)
    assert (np.diff(costs) <= 1e-10 * costs[0]).all() and costs[-1] < costs[0] / 2


def test_a_known_z_is_recovered_with_free_activations():
    U, z, W, H, _ = toy()
    D = LogNormal(U, 1e-6)
    X = (np.exp(U @ z) * W) @ H
    fit((X, (D * W) @ Free(np.ones_like(H))), penalties=[D.prior], beta=0, iterations=1000)
    np.testing.assert_allclose(D.z.value[:, 0], z, atol=0.02)


def test_the_components_are_those_of_scikit_learn():
    prior, shapes = default_prior(), Population.load().shapes
    rest = shapes - np.einsum("fkj,sj->sfk", prior.directions[..., :2], prior.coordinates[:, :2])
    peer = PCA(20, svd_solver="full").fit(rest.reshape(len(rest), -1))
    theirs = peer.components_.T * np.sqrt(peer.explained_variance_)
    ours = prior.directions[..., 2:22].reshape(theirs.shape)
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-8)
    rebuilt = prior.mean + np.einsum("fkj,sj->sfk", prior.directions, prior.coordinates)
    np.testing.assert_allclose(rebuilt, shapes, atol=1e-8)


def test_staged_lengths_and_tilts_are_found():
    rng, mean = np.random.default_rng(0), default_prior().mean
    factors, tilts = rng.lognormal(0, 0.04, 20), rng.normal(size=20)
    slope = np.linspace(0, 1, len(GRID))[:, None]
    shapes = [from_grid(mean, GRID / a) + b * slope for a, b in zip(factors, tilts, strict=True)]
    z = learn_prior(Population((), (), (), centred(np.array(shapes)))).coordinates
    assert np.corrcoef(z[:, 0], factors)[0, 1] > 0.98 and np.corrcoef(z[:, 1], tilts)[0, 1] > 0.98


def test_the_shipped_speakers_are_not_held_out_and_women_have_shorter_tracts():
    population = Population.load()
    numbers = {name.partition("-")[2] for name in population.speakers}
    assert len(numbers) > 50 and not numbers & {*corpus.HELD_OUT, *corpus.HELD_OUT_UNLABELLED}
    assert POPULATION_PATH.stat().st_size < 200_000
    women = np.array(population.sexes) == "F"
    assert np.corrcoef(default_prior().coordinates[:, 0], women)[0, 1] > 0.6


def test_gathering_leaves_out_the_held_out_and_survives_its_file(tmp_path):
    (folder := tmp_path / "speech-extra").mkdir()
    speech = recordings.speech("reader")
    soundfile.write(folder / "staged-1.wav", speech, RATE, "FLOAT")
    rows = f"file,speaker,sex\nstaged-1.wav,1,M\nabsent.wav,{corpus.HELD_OUT_UNLABELLED[0]},F\n"
    (folder / "manifest.csv").write_text(rows)
    gather(tmp_path).save(tmp_path / "population.npz")
    loaded = Population.load(tmp_path / "population.npz")
    assert loaded[:3] == (("staged-1",), ("M",), default_voice().phones)
    np.testing.assert_allclose(loaded.shapes[0], speaker_shapes(speech), atol=0.7 * STEP)


def test_shapes_found_without_labels_resemble_those_learnt_with_them():
    files = recordings.speech_files("allison", "learn")
    voice = learn(*files)
    found = speaker_shapes(np.concatenate([soundfile.read(file)[0] for file in files]))
    ours, usual = (
        np.mean((shapes[:, default_prior().partners(voice)] - shapes_of(voice)) ** 2)
        for shapes in (found, shapes_of(default_voice()))
    )
    assert ours < 0.7 * usual


def test_phones_are_paired_by_name_or_else_by_shape_through_any_filter():
    prior, usual = default_prior(), default_voice()
    order = np.random.default_rng(0).permutation(len(prior.phones))
    envelopes = np.exp(from_grid(prior.mean, usual.frequencies))[:, order]
    envelopes *= np.geomspace(1, 100, len(envelopes))[:, None]
    for names, expected in [(usual.phones, range(len(order))), (tuple(map(str, order)), order)]:
        voice = Voice(names, envelopes, usual.voiced, usual.dictionary, usual.rate, usual.window)
        assert prior.partners(voice) == list(expected)


@pytest.mark.parametrize("use_labels", [True, False])
def test_a_borrowed_voice_does_better_than_when_it_is_fixed(use_labels):
    voice = learn(*recordings.speech_files("carlo", "learn"), use_labels=use_labels)
    fixed, prior = (separate(CASE.audio, RATE, name, voice=voice) for name in ("fixed", "prior"))
    assert sdr(CASE.speech, prior.speech) > sdr(CASE.speech, fixed.speech) + 0.3
    np.testing.assert_allclose(
        prior.factors["Wphi"], prior.factors["D"] * fixed.factors["Wphi"], rtol=1e-4
    )


def test_a_heavy_prior_without_shrinkage_gives_fixed_envelopes():
    held = separate(SHORT, RATE, "prior", prior_weight=1e9, shrinkage=0)
    np.testing.assert_allclose(held.speech, separate(SHORT, RATE, "fixed").speech, atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_any_rate_works_as_well(rate):
    usual = sdr(CASE.speech, separate(CASE.audio, RATE, "prior").speech)
    cleaned = separate(resample(CASE.audio, RATE, rate), rate, "prior").speech
    speech = resample(CASE.speech, RATE, rate)
    assert sdr(*(resample(x, rate, RATE) for x in (speech, cleaned))) > usual - 0.5


def test_the_command_takes_a_telephone_voice_of_one_cluster(tmp_path):
    speech = resample(recordings.speech("carlo"), RATE, 8000)
    learn(speech, rate=8000, clusters=1).save(voice := tmp_path / "voice.npz")
    soundfile.write(noisy := tmp_path / "noisy.wav", CASE.audio, RATE, "FLOAT")
    options = ["--method", "prior", "--voice", str(voice), "--set", "components=8"]
    assert main(["separate", str(noisy), *options]) == 0
    assert sdr(CASE.speech, soundfile.read(tmp_path / "noisy.speech.wav")[0]) > 3


@pytest.mark.parametrize("change", [{"prior_weight": 0}, {"shrinkage": 2}, {"components": 1.5}])
def test_a_bad_setting_is_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        separate(SHORT, RATE, "prior", **change)


def test_the_method_has_the_settings_that_were_tuned_and_tested():
    assert thesis.variants()["prior"] == {"method": "prior", **asdict(METHODS["prior"].settings)}
