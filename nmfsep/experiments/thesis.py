"""The experiments of Doras (2016), as `nmfsep experiment` runs and prints them (chapter 7)."""

import tomllib
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from nmfsep.errors import needs_extra
from nmfsep.experiments.design import ANY, KEYS, OWN, PAIRINGS, Cast, rows
from nmfsep.experiments.protocol import SCORES, SECONDS, Protocol, choose_speakers
from nmfsep.experiments.runner import Experiment
from nmfsep.experiments.store import read_results, read_settings
from nmfsep.files.corpora import read_noises, read_speakers

TABLES = (*(f"table{number}" for number in range(1, 8)), "grid")
WITHOUT_PENALTIES = ("fixed", "free", "prior")


def variants() -> dict[str, dict[str, Any]]:
    """Each variant's method and all of its settings, so that no default reaches the results."""
    file = tomllib.loads(Path(__file__).with_name("thesis.toml").read_text(encoding="utf-8"))
    return {
        name: file["shared"] | ({} if name in WITHOUT_PENALTIES else file["deformation"]) | own
        for name, own in file["variants"].items()
    }


def experiment(name: str, corpus: Path, noises: Path | None = None) -> Experiment:
    """One of `TABLES`, or "thesis" for them all. The noises default to the corpus's noise/test."""
    with needs_extra("pesq"):
        import pesq  # noqa: F401

    speakers = choose_speakers(read_speakers(corpus))
    sounds: dict[str, Path | None] = {"white": None}
    if noises or (corpus / "noise/test").is_dir():
        sounds = {**read_noises(noises or corpus / "noise/test")}
    else:
        warnings.warn("mixing with white noise only: give --noises for others", stacklevel=2)
    protocol = Protocol(speakers, sounds, variants())
    settings = {
        "cast": protocol.cast._asdict(),
        "recordings": protocol.fingerprint(),
        "seconds": SECONDS,
        "variants": protocol.variants,
    }
    wanted = [{key: row[key] for key in KEYS} for row in rows(name, protocol.cast)]
    # The rows of one mixture go together, so that a worker prepares it once.
    wanted.sort(key=lambda row: (row["target"], row["sentence"], row["noise"], row["snr"]))
    return Experiment(wanted, protocol.measure, SCORES, settings, growing=["variants"])


def load(folder: str | Path) -> dict[str, pd.DataFrame]:
    """The stored scores of each of `TABLES`, with the `pairing` and the `R` that they count in."""
    cast, results = Cast(**read_settings(folder)["cast"]), read_results(folder)
    return {name: pd.DataFrame(rows(name, cast)).merge(results) for name in TABLES}


def summary(name: str, folder: str | Path) -> str:
    """The mean scores of an experiment's tables, as text."""
    parts = []
    for table, scores in load(folder).items():
        if name in (table, "thesis"):
            shown = (OWN, ANY) if table in ("table1", "table2") else PAIRINGS
            scores = scores[scores.pairing.isin(shown) & (scores.error == "")]
            ordered = scores.assign(pairing=pd.Categorical(scores.pairing, shown))
            ordered["variant"] = pd.Categorical(scores.variant, scores.variant.unique())
            groups = ordered.groupby(["snr", "variant", "R", "pairing"], observed=True)
            means = groups[list(SCORES)].mean().round(2).assign(mixtures=groups.size())
            parts.append(f"{table}\n{means.to_string()}\n")
    return "\n".join(parts)
