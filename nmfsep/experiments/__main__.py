"""Remake the default voice, the prior, a table of measurements, or the benchmark."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from nmfsep.experiments import speed
from nmfsep.experiments.benchmark import GOALS, report
from nmfsep.experiments.constraint_tuning import tune_variant
from nmfsep.experiments.corpus import voice_recordings
from nmfsep.experiments.envelopes import envelopes
from nmfsep.experiments.peers import PEERS
from nmfsep.experiments.prior import forms, gather
from nmfsep.experiments.quality import VALIDATION_SETS, clean_speech, quality
from nmfsep.experiments.thesis import variants
from nmfsep.experiments.tuning import tune, tune_mask
from nmfsep.experiments.waits import WAITS, wait
from nmfsep.files.atomic import replacing
from nmfsep.models.population import POPULATION_PATH
from nmfsep.models.voice import DEFAULT_PATH
from nmfsep.tasks.learning import learn

OURS = ("deformed", "fixed", "semi-supervised")
LEARNT = ("deep", "prior")
NETWORK = "mask-network"
DENOISERS = ("RNNoise", "noisereduce", "log-MMSE", NETWORK)
# Name: what measures one part of the table, and the parts.
TABLES: dict[str, tuple[Callable[..., Iterator[dict[str, Any]]], Sequence[str]]] = {
    "tuning": (partial(tune, jobs=-1), (*OURS, "supervised")),
    "mask-tuning": (partial(tune_mask, jobs=-1), ("deep", NETWORK)),
    "constraint-tuning": (partial(tune_variant, jobs=-1), list(variants())),
    "plca-tuning": (partial(tune_variant, jobs=-1, beta=1), ("fixed", "prior")),
    "prior-forms": (forms, ("all",)),
    "validation": (partial(quality, jobs=-1, sets=VALIDATION_SETS), (*LEARNT, *OURS)),
    "quality": (partial(quality, jobs=-1), (*LEARNT, *OURS, *PEERS)),
    "clean": (clean_speech, ("deep", "deformed")),
    "separation-speed": (speed.separation_speed, (*DENOISERS, *LEARNT, *OURS)),
    "constraint-speed": (speed.constraint_speed, ("all",)),
    "nmf-speed": (speed.nmf_speed, speed.PEER_STARTS),
    "euclidean-speed": (speed.euclidean_speed, speed.PEER_SOLVERS),
    "job-speed": (wait, list(WAITS)),
    "envelopes": (envelopes, ("F", "M")),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m nmfsep.experiments", description=__doc__)
    parser.add_argument("name", choices=["voice", "prior", "benchmark", *TABLES])
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=Path("book/results"))
    parser.add_argument("--skip", nargs="+", default=[], metavar="PART", help="leave unmeasured")
    options = parser.parse_args(arguments)
    if not (recordings := voice_recordings(options.corpus)):
        parser.exit(1, f"{options.corpus} is not the corpus: it has no speech/train\n")
    if options.name == "voice":
        learn(*recordings).save(DEFAULT_PATH)
        return
    if options.name == "prior":
        gather(options.corpus).save(POPULATION_PATH)
        return

    if options.name == "benchmark":
        wanted = dict.fromkeys((goal.table, part) for goal in GOALS for part in goal.parts)
    else:
        wanted = dict.fromkeys((options.name, part) for part in TABLES[options.name][1])
    if unknown := set(options.skip) - {part for _, part in wanted}:
        parser.exit(1, f"{options.name} has no part called {min(unknown)}\n")
    for table, part in wanted:
        if part not in options.skip:
            _measure(table, part, options.corpus, options.out)
    if options.name == "benchmark":
        print(report(options.out).to_string())


def _measure(table: str, part: str, corpus: Path, out: Path) -> None:
    if (path := out / table / f"{part}.csv").exists():
        print(f"keeping {path}: delete it to measure again")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        rows = pd.DataFrame(tqdm(TABLES[table][0](corpus, part), desc=part))
    with replacing(path) as temporary:
        rows.to_csv(temporary, index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
