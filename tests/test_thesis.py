"""The thesis's protocol: its design, its scores, and the command on small staged corpora."""

import shutil
from collections import Counter
from dataclasses import fields
from pathlib import Path

import mir_eval
import numpy as np
import pandas as pd
import pesq
import pytest
import soundfile

from nmfsep import InputError
from nmfsep.cli import main
from nmfsep.experiments import design, thesis
from nmfsep.experiments.protocol import THESIS_SPEAKERS, Protocol, choose_speakers
from nmfsep.experiments.runner import read_results
from nmfsep.experiments.store import read_settings
from nmfsep.files.corpora import Speaker, read_speakers
from nmfsep.notebook import recordings
from nmfsep.tasks.methods import METHODS

SEXES = {f"{sex}{number}": sex for sex in "FM" for number in range(10)}
CAST = design.Cast(SEXES, dict.fromkeys(SEXES, 7), list("abcde"))


def rows(name, variant, cast=CAST):
    return pd.DataFrame(design.rows(name, cast)).query("variant == @variant")


def test_the_grid_has_the_thesis_counts():
    counts = rows("grid", "fixed").pairing.value_counts() / 35
    assert counts.to_dict() == {"any two": 380, "two women": 90, "two men": 90, "same speaker": 20}


def test_the_sample_is_balanced():
    others = rows("table5", "reciprocity").query("pairing == 'any two'")
    assert len(others) == 700 and not others.duplicated(["target", "sentence", "noise"]).any()
    assert Counter(others.references) == dict.fromkeys(SEXES, 35)
    sexes = others.target.str[0] + others.references.str[0]
    assert (pd.crosstab(sexes, others.noise) == 35).all(axis=None)
    assert not (others.target == others.references).any()


def test_sets_of_references_grow_and_fill_every_cell():
    sets = rows("table7", "identity")
    assert (pd.crosstab(sets.pairing, sets.R) >= 70).all(axis=None) and sets.R.max() == 5
    assert set(sets.query("pairing == 'any two' and R == 1").noise.value_counts()) == {28}
    for target, group in sets.groupby("target"):
        drawn = {
            name
            for row in group.query("pairing == 'any two'").references
            for name in row.split("/")
        }
        assert len(drawn) <= 6 and max(Counter(name[0] for name in drawn).values()) <= 3
        for row in group.itertuples():
            names = row.references.split("/")
            assert len(set(names)) == row.R and (target in names) == (row.pairing == design.OWN)
            assert row.pairing in (design.OWN, design.ANY) or {n[0] for n in names} == {target[0]}


@pytest.mark.parametrize("sexes", [["F", "M"], ["", ""], ["F", "F", ""], ["M"] * 7])
def test_any_cast_gives_every_table(sexes):
    names = dict(zip("abcdefg", sexes, strict=False))
    table = pd.DataFrame(design.rows("thesis", design.Cast(names, dict.fromkeys(names, 2), ["n"])))
    assert {design.OWN, design.ANY} <= set(table.pairing)
    assert set(table.variant) == {*thesis.variants(), *design.YARDSTICKS}


def test_twenty_speakers_are_chosen_and_the_thesis_own_first():
    sentences = tuple(map(Path, "abcdefghijkl"))
    names = [f"{sex}aa{letter}0" for sex in "fm" for letter in "abcdefghijklmno"]
    crowd = [Speaker(name.upper(), name[0].upper(), sentences) for name in names]
    chosen = choose_speakers(crowd)
    assert Counter(speaker.sex for speaker in chosen.values()) == {"F": 10, "M": 10}
    assert {len(speaker.sentences) for speaker in chosen.values()} == {10}
    theirs = [Speaker(name.upper(), name[0].upper(), sentences) for name in THESIS_SPEAKERS.split()]
    assert set(choose_speakers(crowd + theirs).values()) == set(choose_speakers(theirs).values())
    with pytest.raises(InputError, match="two speakers"):
        choose_speakers([crowd[0], crowd[1]._replace(sentences=sentences[:3])])


@pytest.mark.parametrize("name", thesis.variants())
def test_a_variant_names_all_its_settings(name):
    variant = thesis.variants()[name]
    assert set(variant) == {
        "method",
        *(f.name for f in fields(METHODS[variant["method"]].settings)),
    }


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_row_is_scored_as_mir_eval_and_pesq_would():
    speakers = choose_speakers(read_speakers(recordings.DATA / "speech"))
    protocol = Protocol(speakers, {"wind": recordings.DATA / "noise/wind.flac"}, thesis.variants())
    keys = ("reciprocity", "-6", "june", "2", "wind", "carlo")
    row = dict(zip(design.KEYS, keys, strict=True))
    case, found = protocol.mixture(row), protocol.estimate(row)
    assert 10 * np.log10(np.sum(case.speech**2) / np.sum(case.noise**2)) == pytest.approx(-6, 1e-4)
    sources, estimates = np.array([case.speech, case.noise], float), np.array([found, found], float)
    ratios = mir_eval.separation.bss_eval_sources(sources, estimates, compute_permutation=False)
    expected = [*(ratio[0] for ratio in ratios[:3]), pesq.pesq(16000, case.speech, found, "nb")]
    assert list(protocol.measure(row).values()) == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def timit(tmp_path, monkeypatch):
    """Two of the book's speakers, staged as TIMIT is laid out."""
    monkeypatch.chdir(tmp_path)
    for speaker, name in (("allison", "FALL0"), ("carlo", "MCAR0")):
        (folder := Path("TIMIT/TEST/DR1", name)).mkdir(parents=True)
        files = recordings.speech_files(speaker, "learn")
        for file, stem in zip(files, ("SA1", "SA2", "SI1", "SX1", "SX2"), strict=False):
            soundfile.write(folder / f"{stem}.WAV", *soundfile.read(file), format="NIST")
            shutil.copy(file.with_suffix(".phn"), folder / f"{stem}.PHN")
    return Path("TIMIT/TEST/DR1")


@pytest.mark.filterwarnings("default")
def test_the_command_on_timit_reports_a_silent_sentence_and_notices_a_changed_one(timit, capsys):
    soundfile.write(timit / "MCAR0/SX2.WAV", np.zeros(16000), 16000, format="NIST")
    command = ["experiment", "table2", "--corpus", "TIMIT", "--out", "out", "--jobs", "1"]
    assert main(command) == 0
    printed, said = capsys.readouterr()
    assert "6 could not be scored" in printed and "silent" in said and "white noise only" in said
    means = read_results("out").groupby("variant").sdr.mean()
    assert means.unprocessed + 5 < means.fixed < means.oracle
    assert f"{means.oracle:.2f}" in printed
    shutil.copy(timit / "MCAR0/SX1.WAV", timit / "MCAR0/SX2.WAV")
    assert main(command) == 1 and "recordings is" in capsys.readouterr().err


def test_the_command_needs_no_labels(timit):
    for labels in timit.glob("*/*.PHN"):
        labels.unlink()
    Path("noises").mkdir()
    stereo = np.tile(recordings.noise("waves")[:20000, None], 2)
    soundfile.write("noises/short.wav", stereo, 22050)
    words = "experiment table7 --corpus TIMIT --noises noises --out out --jobs 1"
    assert main(words.split()) == 0
    scores = thesis.load("out")["table7"]
    assert set(scores.error) == {""} and scores.query("R == 2").sdr.mean() > 4


def test_a_folder_from_before_the_prior_prints_and_resumes(timit, monkeypatch, capsys):
    command = ["experiment", "table6", "--corpus", "TIMIT", "--out", "out", "--jobs", "1"]
    variants = thesis.variants()
    with monkeypatch.context() as earlier:
        earlier.setattr(design, "CONSTRAINTS", ("fixed",))
        earlier.setattr(thesis, "variants", lambda: {"fixed": variants["fixed"]})
        assert main(command) == 0
    lines = Path("out/scores.csv").read_text().splitlines()
    printed = thesis.summary("thesis", "out")
    assert "fixed" in printed and "prior" not in printed

    monkeypatch.setattr(design, "CONSTRAINTS", ("fixed", "prior"))
    assert main(command) == 0
    assert f"{len(lines) - 1} were already there, 8 are new" in capsys.readouterr().out
    assert set(lines) < set(Path("out/scores.csv").read_text().splitlines())
    assert read_settings("out")["variants"] == variants

    variants["prior"]["shrinkage"] = 0.1
    monkeypatch.setattr(thesis, "variants", lambda: variants)
    assert main(command) == 1 and "variants.prior.shrinkage is" in capsys.readouterr().err
