"""Phone labels in TIMIT's `.phn` format: a first sample, an end sample and a phone per line."""

import re
from pathlib import Path
from typing import NamedTuple

from nmfsep.errors import InputError

LINE = re.compile(r"([0-9]{1,15})\s+([0-9]{1,15})\s+(\S+)")


class Label(NamedTuple):
    """One phone, from `start` to `end` in seconds."""

    start: float
    end: float
    phone: str


def read_labels(path: str | Path, rate: float) -> list[Label]:
    """Read a `.phn` file whose sample numbers count at `rate`, the rate of its recording.

    The labels come in order of time, with their phones in lower case, as TIMIT's are.
    """
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    labels = [
        _parse(line.strip(), rate, f"{path}, line {number}")
        for number, line in enumerate(text.split("\n"), start=1)
        if line.strip()
    ]
    if not labels:
        raise InputError(f"{path} has no labels")
    return sorted(labels)


def labels_beside(recording_path: str | Path) -> Path | None:
    """Find the `.phn` or `.PHN` file of a recording, or give None."""
    recording = Path(recording_path)
    # Some copies of TIMIT add SA1.WAV.wav beside SA1.WAV and SA1.PHN.
    stems = (recording.stem, re.sub(r"(?i)\.wav$", "", recording.stem))
    paths = (recording.parent / (stem + suffix) for stem in stems for suffix in (".phn", ".PHN"))
    return next((path for path in paths if path.is_file()), None)


def _parse(line: str, rate: float, place: str) -> Label:
    fields = LINE.fullmatch(line)
    if not fields:
        raise InputError(
            f"{place}: expected two whole sample numbers and a phone, as in '3050 4559 sh', "
            f"not {line[:40]!r}"
        )
    start, end = int(fields[1]), int(fields[2])
    if end < start:
        raise InputError(f"{place}: the phone ends at sample {end}, before its start at {start}")
    return Label(start / rate, end / rate, fields[3].lower())
