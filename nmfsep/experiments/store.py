"""A folder of results: scores.csv, with one line per row, and settings.json, which made them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock, Timeout

from nmfsep.errors import InputError
from nmfsep.files.atomic import replacing
from nmfsep.files.text import read_bytes

FORMAT = 1
MOST_MEGABYTES = 500  # of scores: some millions of rows
SCORES, SETTINGS = "scores.csv", "settings.json"
SCORE = re.compile(r"-?[0-9]+\.[0-9]{3}")
# A spreadsheet would run these as formulas, or drop their zero. An apostrophe keeps them text.
NOT_TEXT = re.compile(r"[=+@']|-(?![0-9.]+\Z)|0[0-9]")
# Written as \u000a and so on. A row is then always one line, and only a whole row ends one.
# So is a semicolon before a formula, since many countries' spreadsheets start a cell there.
UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff\ufeff]|\\(?=u)|;(?=[\"=+@-])")

Key = tuple[str, ...]


class Result(NamedTuple):
    """One row. It has scores or an error, never both."""

    key: Key
    scores: tuple[float, ...] = ()
    error: str = ""


class Store:
    """The rows in a folder, and a way to add to them. Open one with `opened`."""

    def __init__(self, folder: Path, record: dict[str, Any]) -> None:
        self.folder, self.record = folder, record
        self.results = _read_scores(folder / SCORES, record)

    def add(self, results: Sequence[Result], command: str) -> None:
        if command not in self.record["commands"]:
            self.record["commands"].append(command)
        _replace(self.folder / SETTINGS, (json.dumps(self.record, indent=2) + "\n").encode())
        first = not self.results
        self.results.update((result.key, result) for result in results)
        if first:
            self.tidy()  # the header appears whole or not at all
        else:
            with (self.folder / SCORES).open("ab") as file:
                file.write(_as_csv(map(self._cells, results)))

    def tidy(self) -> None:
        """Write the rows again in the order of their keys, without any torn line."""
        if self.results:
            rows = map(self._cells, sorted(self.results.values()))
            _replace(self.folder / SCORES, _as_csv([_columns(self.record), *rows]))

    def _cells(self, result: Result) -> list[str]:
        scores = [f"{score:z.3f}" for score in result.scores] or [""] * len(self.record["scores"])
        return [*map(_protect, result.key), *scores, _protect(result.error)]


@contextmanager
def opened(
    folder: Path,
    keys: Sequence[str],
    scores: Sequence[str],
    settings: dict[str, Any],
    growing: Sequence[str] = (),
) -> Iterator[Store]:
    """Take a folder for this process alone, unless its rows were made in another way.

    A `growing` setting is a table, and may have entries that the folder has not met yet.
    """
    record: dict[str, Any] = {
        "format": FORMAT,
        "keys": keys,
        "scores": scores,
        "settings": settings,
    }
    record = json.loads(json.dumps(record), parse_constant=str)  # strict JSON has no infinity
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"another experiment is running in {folder}: wait for it") from error
    except OSError as error:
        raise InputError(f"cannot keep results in {folder}: {error.strerror}") from error
    with lock:
        stored = _read_record(folder) or {**record, "commands": []}
        for name in growing:
            if isinstance(known := stored["settings"].get(name), dict):
                stored["settings"][name] = record["settings"][name] | known
        for part in ("settings", "keys", "scores"):
            for name, there, here in _differences(stored[part], record[part], part):
                raise InputError(
                    f"{folder} holds rows made with other settings: "
                    f"{name.removeprefix('settings.')} is {there} there and {here} here. "
                    "Choose another folder"
                )
        store = Store(folder, stored)
        store.tidy()
        yield store
        store.tidy()


def read_settings(out: str | Path) -> dict[str, Any]:
    """Read what a folder's rows were made with."""
    return _existing_record(out)["settings"]


def read_results(out: str | Path) -> pd.DataFrame:
    """Read a folder's rows: keys as strings, scores as floats, and `error`, "" if there is none.

    A row with an error has NaN for every score. The experiment may still be running.
    """
    record = _existing_record(out)
    missing = (float("nan"),) * len(record["scores"])
    results = sorted(Store(Path(out), record).results.values())
    rows = [(*key, *(scores or missing), error) for key, scores, error in results]
    kinds = {name: float if name in record["scores"] else str for name in _columns(record)}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _existing_record(out: str | Path) -> dict[str, Any]:
    if record := _read_record(Path(out)):
        return record
    raise InputError(f"there are no results in {out}")


def _read_record(folder: Path) -> dict[str, Any] | None:
    path = folder / SETTINGS
    if not path.exists():
        if (folder / SCORES).exists():
            raise InputError(f"{folder} has {SCORES} but not the {SETTINGS} that says what made it")
        return None
    data = read_bytes(path)
    try:
        record = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    match record:
        case {"format": int(number)} if number > FORMAT:
            raise InputError(f"{path} has format {number}, from a newer nmfsep: upgrade")
        case {"format": 1, "keys": [*keys], "scores": [*scores], "settings": {}, "commands": [*_]}:
            names = [*keys, *scores, "error"]
            if len({name for name in names if isinstance(name, str)}) == len(names):
                return record
    raise InputError(f"{path} does not describe an nmfsep experiment")


def _read_scores(path: Path, record: dict[str, Any]) -> dict[Key, Result]:
    if not path.exists():
        return {}
    *lines, last = read_bytes(path, MOST_MEGABYTES).splitlines(keepends=True) or [b""]
    if last.endswith((b"\n", b"\r")):  # otherwise a kill tore it
        lines.append(last)
    results: dict[Key, Result] = {}
    for number, line in enumerate(lines, start=1):
        try:
            [cells] = csv.reader([line.decode("utf-8-sig")], strict=True)
            if number == 1 and cells != _columns(record):
                raise ValueError(f"the header should be {','.join(_columns(record))}")
            if number > 1 and any(cells):
                result = _parse(cells, len(record["keys"]), len(record["scores"]))
                if results.setdefault(result.key, result) is not result:
                    raise ValueError("the row is there twice")
        except (ValueError, csv.Error) as error:
            raise InputError(
                f"{path}, line {number}: {error}. Was it edited, or saved by a spreadsheet? "
                "Put the original back, or choose another folder"
            ) from error
    return results


def _parse(cells: list[str], keys: int, scores: int) -> Result:
    if len(cells) != keys + scores + 1:
        raise ValueError(f"there are {len(cells)} cells, not {keys + scores + 1}")
    key, numbers, error = tuple(map(_restore, cells[:keys])), cells[keys:-1], _restore(cells[-1])
    if error:
        return Result(key, error=error)
    # A program that has rewritten the numbers may have rewritten the keys too.
    for number in numbers:
        if not SCORE.fullmatch(number):
            raise ValueError(f"{number!r} is not a score with three decimals")
    return Result(key, tuple(map(float, numbers)))


def _differences(there: Any, here: Any, name: str) -> Iterator[tuple[str, str, str]]:
    if isinstance(there, dict) and isinstance(here, dict):
        for key in here | there:
            yield from _differences(there.get(key, ...), here.get(key, ...), f"{name}.{key}")
    elif isinstance(there, list) and isinstance(here, list) and len(there) == len(here):
        for index, pair in enumerate(zip(there, here, strict=True)):
            yield from _differences(pair[0], pair[1], f"{name}[{index}]")
    elif there != here:
        yield name, _shown(there), _shown(here)


def _shown(setting: Any) -> str:
    text = "not set" if setting is ... else json.dumps(setting, ensure_ascii=False)
    return text if len(text) <= 80 else text[:77] + "..."


def _columns(record: dict[str, Any]) -> list[str]:
    return [*record["keys"], *record["scores"], "error"]


def _protect(text: str) -> str:
    text = UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return "'" + text if NOT_TEXT.match(text) else text


def _restore(cell: str) -> str:
    return re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), cell.removeprefix("'"))


def _as_csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _replace(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        with replacing(path) as temporary:
            temporary.write_bytes(content)
