"""Measure the rows that a folder of results lacks, on this machine's cores or on a Dask cluster."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import sklearn  # noqa: F401  (loads SciPy's BLAS and OpenMP: only what is loaded can be limited)
from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from nmfsep.errors import InputError, needs_extra
from nmfsep.experiments.store import Key, Result, opened, read_results

__all__ = ["Experiment", "Report", "read_results", "run"]

BATCH = 32  # consecutive rows share a mixture, which a worker then prepares once
CONNECT_SECONDS = 5
MOST_JOBS = 64  # or one per core, if that is more: joblib starts them all, needed or not
RESUME = "the finished rows are kept, and the same command carries on from them"

Task = Callable[[Sequence[Key]], list[Result]]


class Experiment(NamedTuple):
    """The rows to fill, how to measure one, and everything that its scores depend on."""

    rows: Sequence[dict[str, str]]  # the key columns, the same in each row
    measure: Callable[[dict[str, str]], dict[str, float]]  # is pickled and sent to the workers
    scores: Sequence[str]
    settings: dict[str, Any]
    growing: Sequence[str] = ()  # settings that are tables, to which a later version may add


class Report(NamedTuple):
    """What became of the wanted rows. `failed` counts earlier runs' failures too, by reason."""

    wanted: int
    already_there: int
    measured: int
    failed: Counter[str]


def run(
    experiment: Experiment,
    out: Path,
    *,
    command: str,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Report:
    """Add the missing rows of an experiment to `out`, where `read_results` finds them.

    An `InputError` from `measure`, or a score that is not finite, is stored as the row's error.
    Any other exception stops the run.

    Parameters
    ----------
    command
        Is stored with the settings, if the run adds rows.
    jobs
        How many processes to use here. -1 means one per core.
    scheduler
        The address of a Dask scheduler, whose workers then do the work instead.
    """
    if not experiment.rows:
        raise InputError("the experiment has no rows")
    if jobs == 0:
        raise InputError("jobs cannot be 0: give a number of processes, or -1 for one per core")
    if jobs > (most := max(MOST_JOBS, cpu_count())):
        raise InputError(f"{jobs} jobs are too many: the limit on this machine is {most}")
    columns = list(experiment.rows[0])
    wanted = dict.fromkeys(tuple(row[name] for name in columns) for row in experiment.rows)
    task = partial(_measure_batch, experiment.measure, columns, experiment.scores)
    settings, growing = experiment.settings, experiment.growing
    with opened(Path(out), columns, experiment.scores, settings, growing) as store:
        missing = [key for key in wanted if key not in store.results]
        there = len(wanted) - len(missing)
        if missing:
            batches = (
                _on_dask(task, missing, scheduler) if scheduler else _here(task, missing, jobs)
            )
            bar = partial(tqdm, total=len(wanted), initial=there, unit="row", smoothing=0)
            with closing(batches), bar(disable=not progress, delay=0.1) as shown:
                for results in batches:
                    store.add(results, command)
                    shown.update(len(results))
        failed = Counter(error for key in wanted if (error := store.results[key].error))
    return Report(len(wanted), there, len(missing), failed)


def _here(task: Task, keys: list[Key], jobs: int) -> Generator[list[Result], None, None]:
    # With one job the task runs in this process, whose own limits come back afterwards.
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(jobs, batch_size=1, return_as="generator_unordered")
        try:
            yield from parallel(map(delayed(task), _batches(keys, effective_n_jobs(jobs))))
        except BrokenExecutor as error:
            raise ChildProcessError(f"a worker died, perhaps short of memory: {RESUME}") from error


def _on_dask(task: Task, keys: list[Key], address: str) -> Generator[list[Result], None, None]:
    with needs_extra("cluster"):
        from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}") from error
    with closing(client):
        threads = sum(client.nthreads().values())
        if not threads:
            warnings.warn(f"{address} has no workers yet: waiting for them", stacklevel=2)
        futures = client.map(task, _batches(keys, threads or 1), key="nmfsep", pure=False)
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
        except (KilledWorker, CancelledError) as error:
            raise ConnectionError(f"the cluster lost its workers or scheduler: {RESUME}") from error


def _batches(keys: list[Key], workers: int) -> list[list[Key]]:
    size = min(BATCH, math.ceil(len(keys) / workers))  # a few slow rows still occupy every worker
    return [keys[start : start + size] for start in range(0, len(keys), size)]


def _measure_batch(
    measure: Callable[[dict[str, str]], dict[str, float]],
    columns: Sequence[str],
    scores: Sequence[str],
    keys: Sequence[Key],
) -> list[Result]:
    threadpool_limits(1)  # never lifted, since another thread of a Dask worker may be measuring
    results = []
    for key in keys:
        try:
            measured = measure(dict(zip(columns, key, strict=True)))
            results.append(Result(key, tuple(_finite(name, measured[name]) for name in scores)))
        except InputError as error:
            results.append(Result(key, error=str(error) or "no reason was given"))
    return results


def _finite(name: str, score: float) -> float:
    if not math.isfinite(score):
        raise InputError(f"{name} is {score}")
    return float(score)
