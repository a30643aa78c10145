"""The stored measurements must be those of today's code."""

import json
import os
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

from nmfsep.experiments import corpus, debates, design, thesis
from nmfsep.experiments.constraint_tuning import WEIGHTS
from nmfsep.experiments.debate_corpus import CONDITIONS, SPLITS, STAGING
from nmfsep.experiments.peers import MASK_NETWORK_SETTINGS
from nmfsep.experiments.quality import TEST_SETS, score_case
from nmfsep.experiments.store import read_results, read_settings
from nmfsep.experiments.tuning import BEST_SDR, LADDERS, MASK_LADDERS, MERIT
from nmfsep.tasks.methods import DEFAULT_METHOD, METHODS

RESULTS = Path(__file__).parents[1] / "book/results"
CORPUS = os.environ.get("NMFSEP_CORPUS")


@pytest.mark.parametrize("method", ["deformed", "fixed", "semi-supervised", "supervised"])
def test_the_defaults_are_what_tuning_kept(method):
    trials = pd.read_csv(RESULTS / f"tuning/{method}.csv")
    best = trials[trials.kept].iloc[-1].filter(LADDERS).to_dict()
    assert len(best) >= 10
    assert best == {name: getattr(METHODS[method].settings, name) for name in best}


@pytest.mark.parametrize("name", thesis.variants())
def test_each_variant_is_what_its_tuning_kept(name):
    trials = pd.read_csv(RESULTS / f"constraint-tuning/{name}.csv")
    variant = thesis.variants()[name]
    best = trials[trials.kept].iloc[-1].filter(WEIGHTS).to_dict()
    assert best == {setting: variant[setting] for setting in WEIGHTS if variant.get(setting)}
    if name in METHODS and variant.get("per_phone"):
        assert variant == {"method": name, **asdict(METHODS[name].settings)}


@pytest.mark.parametrize(
    ("network", "settings"),
    [("deep", METHODS["deep"].settings), ("mask-network", MASK_NETWORK_SETTINGS)],
)
def test_each_networks_mask_is_what_tuning_kept(network, settings):
    best = pd.read_csv(RESULTS / f"mask-tuning/{network}.csv").query("kept").iloc[-1]
    assert all(best[name] == getattr(settings, name) for name in MASK_LADDERS)


def test_the_default_is_the_best_method_on_validation():
    rows = pd.concat(map(pd.read_csv, RESULTS.glob("validation/*.csv")))
    rows = rows[rows.method.isin(METHODS)]
    means = rows.assign(sdr=rows.sdr.clip(upper=BEST_SDR)).groupby(["method", "set"])
    means = means[["sdr", "pesq"]].mean().unstack()
    merit = sum(MERIT.get(f"{name}_{score}", 0) * means[score, name] for score, name in means)
    assert len(merit) == 5 and merit.idxmax() == DEFAULT_METHOD


def test_the_stored_experiment_is_whole_and_has_todays_settings():
    settings, stored = read_settings(RESULTS / "thesis"), read_results(RESULTS / "thesis")
    assert settings["variants"] == thesis.variants()
    wanted = pd.DataFrame(design.rows("thesis", design.Cast(**settings["cast"])))
    keys = [set(rows[list(design.KEYS)].itertuples(index=False)) for rows in (wanted, stored)]
    assert keys[0] == keys[1] and len(settings["cast"]["sexes"]) == 20


@pytest.mark.skipif(not CORPUS, reason="NMFSEP_CORPUS does not name the corpus's folder")
def test_the_stored_experiment_can_be_recomputed():
    experiment = thesis.experiment("table1", Path(CORPUS))
    assert experiment.settings["recordings"] == read_settings(RESULTS / "thesis")["recordings"]
    stored = read_results(RESULTS / "thesis").query("error == ''")
    for row in stored.groupby("variant").sample(1, random_state=0).to_dict("records"):
        expected = {score: row[score] for score in experiment.scores}
        assert experiment.measure(row) == pytest.approx(expected, abs=0.02), row


def test_validation_voices_are_not_in_its_babble():
    assert not set(corpus.BABBLERS) & {*corpus.HELD_OUT, *corpus.HELD_OUT_UNLABELLED}


@pytest.mark.skipif(not CORPUS, reason="NMFSEP_CORPUS does not name the corpus's folder")
@pytest.mark.parametrize(
    "method", ["deep", "prior", "deformed", "fixed", "semi-supervised", "mask-network", "oracle"]
)
@pytest.mark.parametrize("test_set", TEST_SETS)
def test_stored_scores_can_be_recomputed(method, test_set):
    stored = pd.read_csv(RESULTS / f"quality/{method}.csv").set_index(["set", "case"])
    for case in islice(TEST_SETS[test_set](Path(CORPUS)), 2):
        row, expected = score_case(test_set, case, method), stored.loc[test_set, case.name]
        assert [row["sdr"], row["pesq"]] == pytest.approx([expected.sdr, expected.pesq], abs=0.02)


@pytest.mark.parametrize(
    ("row", "method"),
    [
        ("Unprocessed", "unprocessed"),
        ("nmfsep", "deep"),
        ("nmfsep, hand-made", "deformed"),
        ("RNNoise", "RNNoise"),
    ],
)
def test_the_readme_quotes_the_stored_scores(row, method):
    means = pd.read_csv(RESULTS / f"quality/{method}.csv").groupby("set")[["sdr", "pesq"]].mean()
    sets = ("steady 0 dB", "VoiceBank", "events 0 dB")
    line = " | ".join([row, *(f"{means.sdr[s]:.1f} / {means.pesq[s]:.2f}" for s in sets)])
    if method != "unprocessed":
        speed = pd.read_csv(RESULTS / f"separation-speed/{method}.csv").times_real_time[0]
        line += f" | {speed:.0f}"
    assert f"| {line} |" in (RESULTS.parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_debates_were_run_with_todays_settings_and_none_failed():
    settings, stored = read_settings(RESULTS / "debates"), read_results(RESULTS / "debates")
    assert settings["recipes"] == {name: asdict(each) for name, each in debates.RECIPES.items()}
    assert settings["staging"] == json.loads(json.dumps(asdict(STAGING)))
    assert stored.groupby("split").recording.nunique().to_dict() == SPLITS
    assert set(stored.condition) == set(CONDITIONS) and (stored.error == "").all()


@pytest.mark.skipif(not CORPUS, reason="NMFSEP_CORPUS does not name the corpus's folder")
@pytest.mark.parametrize("name", ["debates", "meetings"])
def test_the_stored_diarization_scores_can_be_recomputed(name):
    experiment = next(debates.stages(name, Path(CORPUS), RESULTS / name))
    assert experiment.settings["recordings"] == read_settings(RESULTS / name)["recordings"]
    stored = read_results(RESULTS / name).query("split == 'test' and condition == 'usual'")
    for row in stored[stored.recording == stored.recording.iloc[0]].to_dict("records"):
        expected = {score: row[score] for score in experiment.scores}
        assert experiment.measure(row) == pytest.approx(expected, abs=0.05), row


def test_the_readme_quotes_the_stored_confusion():
    stored = read_results(RESULTS / "debates").query("split == 'test' and condition == 'usual'")
    means = stored.groupby(["method", "weight"]).confusion.mean()
    soft = means["soft", dict(debates.DEFAULTS)["soft"]]
    readme = (RESULTS.parents[1] / "README.md").read_text(encoding="utf-8")
    assert f"from {means['audio', '']:.1f} % to {soft:.1f} %" in readme
