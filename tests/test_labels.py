import numpy as np
import pytest

from nmfsep.errors import InputError
from nmfsep.files.labels import Label, labels_beside, read_labels


@pytest.mark.parametrize("seed", range(25))
def test_labels_are_read_however_an_editor_spaced_them(tmp_path, seed):
    rng = np.random.default_rng(seed)
    edges = np.cumsum(rng.integers(1, 4000, size=rng.integers(2, 30)))
    phones = rng.choice(["h#", "aa", "ax-h", "SH", "ʃ"], size=len(edges) - 1)
    rows = list(zip(edges[:-1], edges[1:], phones, strict=True))
    gap = rng.choice([" ", "\t", "   "])
    newline = rng.choice(["\n", "\r\n", "\r", " \n\n "])
    text = rng.choice(["", "\ufeff"]) + newline.join(gap.join(map(str, row)) for row in rows)
    path = tmp_path / "a.phn"
    path.write_bytes(text.encode())
    assert read_labels(path, 8000) == [Label(a / 8000, b / 8000, p.lower()) for a, b, p in rows]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "no labels"),
        (b"0 10 aa\n10 20\n", "line 2: expected"),
        (b"0.0 0.25 aa\n", "whole sample numbers"),
        (b"-5 10 aa\n", "whole sample numbers"),
        (b"20 10 aa\n", "before its start"),
        ("0 10 aa".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_labels_name_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "a.phn").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.phn.*{cause}"):
        read_labels(tmp_path / "a.phn", 16000)


def test_missing_labels(tmp_path):
    assert labels_beside(tmp_path / "a.wav") is None
    with pytest.raises(InputError, match="cannot read"):
        read_labels(tmp_path / "a.phn", 16000)


@pytest.mark.parametrize(
    ("recording", "labels"),
    [
        ("a.flac", "a.phn"),
        ("SA1.WAV", "SA1.PHN"),
        ("SA1.WAV.wav", "SA1.PHN"),
        ("a.1.wav", "a.1.phn"),
    ],
)
def test_labels_are_found_beside_a_recording(tmp_path, recording, labels):
    (tmp_path / labels).touch()
    assert labels_beside(tmp_path / recording).samefile(tmp_path / labels)
