"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nmfsep.errors import InputError


def check_destination(path: str | Path) -> None:
    """Raise `InputError` unless a file may be put at `path`."""
    path = Path(path)
    try:
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
        if not all(os.access(place, os.W_OK) for place in (path.parent, path) if place.exists()):
            raise InputError(f"cannot write {path}: permission denied")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, and move its file to `path` if the block ends without an error.

    The temporary file has the same name, in a hidden folder beside `path`, so a library that
    takes the format from the extension works unchanged.

    Examples
    --------
    Neither file appears unless both were written::

        with replacing("voice.npz") as voice, replacing("voice.png") as picture:
            np.savez(voice, envelopes=envelopes)
            figure.savefig(picture)
    """
    check_destination(path)
    target = Path(path).resolve()  # write through a link rather than over it
    try:
        with TemporaryDirectory(prefix=".nmfsep-", dir=target.parent) as folder:
            temporary = Path(folder, Path(path).name)
            yield temporary
            if target.exists():
                shutil.copymode(target, temporary)  # a private file stays private
            temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
