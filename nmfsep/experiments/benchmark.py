"""The goals for speed, each judged from the stored rows."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

Judged = tuple[str, bool | None]  # the figure in words, and whether it meets the goal


class Goal(NamedTuple):
    name: str
    goal: str
    table: str
    parts: Sequence[str]
    judge: Callable[[pd.DataFrame], Judged]


def _against_multiplicative(beta: float, races: pd.DataFrame) -> Judged:
    speedups = races[races.beta == beta].speedup
    return _races(speedups, 3), speedups.mean() >= 5 and speedups.min() >= 3


def _against_both_solvers(races: pd.DataFrame) -> Judged:
    speedups = races.groupby(["bins", "frames", "rank"]).speedup.min()
    return _races(speedups, 2), speedups.min() >= 2


def _races(speedups: pd.Series, least: float) -> str:
    slow = f"{(speedups < least).sum()} of {len(speedups)} under {least}"
    return f"{speedups.mean():.1f} times on average, least {speedups.min():.1f}; {slow}"


def _separation(method: str, least: float, rows: pd.DataFrame) -> Judged:
    speed = rows.set_index("method").times_real_time
    ratio = speed[method] / speed["RNNoise"]
    return f"{ratio:.1f} times; {speed[method]:.0f} times real time", ratio >= least


def _decodes(rows: pd.DataFrame) -> Judged:
    run = rows.iloc[0]
    ratio = run.seconds / run.decode_seconds
    return f"{ratio:.2f} times: {run.seconds:.1f} s against {run.decode_seconds:.1f} s", ratio <= 2


def _real_time(rows: pd.DataFrame) -> Judged:
    run = rows.iloc[0]
    ratio = run.video_seconds / run.seconds
    return f"{ratio:.0f} times, with {run.peak_megabytes:.0f} MB at the peak", ratio >= 30


def _sentences(rows: pd.DataFrame) -> Judged:
    return f"{rows.seconds.sum():.0f} s for {rows.sentences.sum()}", None


def _cores(rows: pd.DataFrame) -> Judged:
    one, two = rows.set_index("jobs").seconds[[1, 2]]
    return f"{one / two:.2f} times: {two:.0f} s against {one:.0f} s", one / two >= 1.8


def _imports(rows: pd.DataFrame) -> Judged:
    best = rows.groupby("command").seconds.min()
    module, command, peer = best[["import nmfsep", "nmfsep --help", "import scipy.signal"]]
    return f"{module:.2f} s and {command:.2f} s against {peer:.2f} s", max(module, command) <= peer


def _widgets(moves: pd.DataFrame) -> Judged:
    worst = moves.iloc[moves.seconds.argmax()]
    return (
        f"Median {moves.seconds.median():.2f} s, worst {worst.seconds:.2f} s "
        f"({worst.page}, widget {worst.widget}, {worst.control}); "
        f"{(moves.seconds >= 0.5).sum()} of {len(moves)} too slow"
    ), worst.seconds < 0.5


def _minutes(most: float, rows: pd.DataFrame) -> Judged:
    minutes = rows.seconds.sum() / 60
    return f"{minutes:.1f} minutes", minutes < most


def _wait(name: str, goal: str, part: str, judge: Callable[[pd.DataFrame], Judged]) -> Goal:
    return Goal(name, goal, "job-speed", [part], judge)


GOALS = (
    *(
        Goal(
            f"nmf, {cost}",
            "5 times scikit-learn's multiplicative solver on average, never under 3",
            "nmf-speed",
            ["nndsvda", "random"],
            partial(_against_multiplicative, beta),
        )
        for cost, beta in (("Kullback-Leibler", 1), ("Itakura-Saito", 0))
    ),
    Goal(
        "nmf, Euclidean",
        "2 times scikit-learn's faster solver",
        "euclidean-speed",
        ["cd", "mu"],
        _against_both_solvers,
    ),
    *(
        Goal(
            f"separate, {method}",
            f"{least} times RNNoise",
            "separation-speed",
            ["RNNoise", method],
            partial(_separation, method, least),
        )
        for method, least in (("deep", 2), ("deformed", 5))
    ),
    _wait("diarize, 8 minutes of 720p", "at most twice a plain decode", "diarize", _decodes),
    _wait("diarize, the same", "30 times real time", "diarize", _real_time),
    _wait(
        "One speaker, reciprocity", "no goal; the thesis took 30 minutes", "sentences", _sentences
    ),
    _wait("An experiment on two cores", "1.8 times one core", "cores", _cores),
    _wait("import nmfsep, nmfsep --help", "no slower than scipy.signal", "imports", _imports),
    _wait("A live widget", "under 0.5 s", "widgets", _widgets),
    _wait("make book", "under 10 minutes", "make-book", partial(_minutes, 10)),
    _wait("make test", "under 5 minutes", "make-test", partial(_minutes, 5)),
)


def report(results: Path) -> pd.DataFrame:
    """Each goal with its figure and verdict, from a folder such as book/results."""
    lines = {}
    for name, goal, table, parts, judge in GOALS:
        paths = [results / table / f"{part}.csv" for part in parts]
        figure, verdict = "", "not measured"
        if all(map(Path.exists, paths)):
            figure, met = judge(pd.concat(map(pd.read_csv, paths)))
            verdict = "reported" if met is None else "met" if met else "missed"
        lines[name] = {"Goal": goal, "Figure": figure, "Verdict": verdict}
    return pd.DataFrame(lines).T
