import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from nmfsep.errors import InputError
from nmfsep.files.atomic import replacing
from nmfsep.files.audio import check_writable, read_audio, write_audio

RATE = 16000
SUFFIXES = [".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a"]


def sweep(length=3 * RATE + 7, channels=1):
    """A rising tone, which matches itself at one alignment only."""
    time = np.arange(length) / length
    tone = 0.5 * np.sin(length * (0.1 * time + 0.2 * time**2))
    return np.outer(1 / np.arange(1, channels + 1), tone).squeeze()


def assert_alike(audio, expected):
    assert audio.shape == expected.shape
    assert np.linalg.norm(audio - expected) < 0.15 * np.linalg.norm(expected)


def encode(path, codec, *, video=False, options=None):
    with av.open(str(path), "w", container_options=options) as container:
        sound = container.add_stream(codec, RATE, layout="mono") if codec else None
        if video:
            picture = container.add_stream("mpeg4", 5, width=16, height=16)
            for _ in range(20):
                black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                container.mux(picture.encode(black))
            container.mux(picture.encode(None))
        if sound:
            samples = sweep(3 * RATE)[None].astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples, format="flt", layout="mono")
            frame.rate, frame.pts = RATE, 0
            container.mux(sound.encode(frame) + sound.encode(None))


def assert_refused(path, cause, capfd):
    with pytest.raises(InputError, match=cause) as refusal:
        read_audio(path)
    assert path.name in str(refusal.value)
    assert "\n" not in str(refusal.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (48000, 2)])
def test_every_format_keeps_length_and_alignment(tmp_path, suffix, rate, channels):
    path, audio = tmp_path / f"été 1{suffix}", sweep(20011, channels)
    assert write_audio(path, audio, rate) is None
    read, read_rate = read_audio(path)
    assert read_rate == rate
    assert_alike(read, audio)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid these names")
@pytest.mark.parametrize("name", ["take:1.m4a", "12:30.mp3", "latin\udce9.wav"])
def test_odd_names_are_only_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_audio(name, sweep(), RATE)
    assert_alike(read_audio(name)[0], sweep())


def test_sphere_named_wav(tmp_path):
    soundfile.write(tmp_path / "SA1.WAV", sweep(), RATE, format="NIST")
    assert_alike(read_audio(tmp_path / "SA1.WAV")[0], sweep())


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "flac")])
def test_sound_track_of_a_longer_video(tmp_path, name, codec):
    encode(tmp_path / name, codec, video=True)
    assert_alike(read_audio(tmp_path / name)[0], sweep(3 * RATE))


def test_chained_ogg_is_read_to_its_end(tmp_path):
    path = tmp_path / "a.ogg"
    parts = []
    for _ in range(2):
        write_audio(path, sweep(), RATE)
        parts.append(path.read_bytes())
    path.write_bytes(b"".join(parts))
    assert len(read_audio(path)[0]) == pytest.approx(2 * len(sweep()), rel=0.02)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_streamed_wav_is_read_whole(tmp_path, size):
    path = tmp_path / "a.wav"
    write_audio(path, sweep(), RATE)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = size.to_bytes(4, "little")
    path.write_bytes(content)
    assert_alike(read_audio(path)[0], sweep())


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.8])
@pytest.mark.parametrize("suffix", [*SUFFIXES, ".nist", ".aiff", ".rf64", ".mka", ".mp4"])
def test_truncated_files_are_refused(tmp_path, capfd, suffix, kept):
    path = tmp_path / f"a{suffix}"
    if suffix in SUFFIXES:
        write_audio(path, sweep(), RATE)
    elif suffix in (".mka", ".mp4"):
        encode(path, "aac", options={"movflags": "faststart"} if suffix == ".mp4" else None)
    else:
        soundfile.write(path, sweep(), RATE)
    content = path.read_bytes()
    path.write_bytes(content[: int(kept * len(content))])
    assert_refused(path, "truncated", capfd)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.wav", lambda path: None, "No such file"),
        ("a.wav", Path.touch, "empty"),
        ("a.wav", Path.mkdir, "folder"),
        ("a.wav", lambda path: path.write_text("Dear reader,\n" * 99), "not audio"),
        ("a.mp3", lambda path: path.write_text("Dear reader,\n" * 99), "not audio"),
        ("a.mp4", lambda path: encode(path, None, video=True), "no sound track"),
        ("a.wav", lambda path: soundfile.write(path, [0, np.nan], RATE, "FLOAT"), "NaN"),
        ("a.wav", lambda path: soundfile.write(path, [], RATE), "no samples"),
        ("a.wav", lambda path: soundfile.write(path, sweep(), 4000), "4000 Hz"),
    ],
)
def test_unusable_files_are_refused(tmp_path, capfd, name, make, cause):
    make(tmp_path / name)
    assert_refused(tmp_path / name, cause, capfd)


def test_playlists_are_not_followed(tmp_path, capfd):
    write_audio(tmp_path / "a.mp3", sweep(), RATE)
    playlist = tmp_path / "list.m3u8"
    playlist.write_text("#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\na.mp3\n#EXT-X-ENDLIST\n")
    assert_refused(playlist, "not audio", capfd)


def test_wav_needs_no_pyav(tmp_path):
    script = (
        "import sys; from nmfsep.files.audio import *; path = sys.argv[1];"
        "write_audio(path, [0.5], 8000); read_audio(path); print('av' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.wav"]
    assert subprocess.check_output(command, text=True).strip() == "False"


@pytest.mark.parametrize(
    ("source", "depth", "output", "expected"),
    [
        ("in.wav", "PCM_U8", "out.wav", "PCM_16"),
        ("in.wav", "PCM_16", "out.flac", "PCM_16"),
        ("in.flac", "PCM_24", "out.wav", "PCM_24"),
        ("in.caf", "PCM_24", "out.wav", "PCM_24"),
        ("in.wav", "PCM_32", "out.wav", "PCM_32"),
        ("in.wav", "FLOAT", "out.wav", "FLOAT"),
        ("in.wav", "FLOAT", "out.flac", "PCM_24"),
        ("in.mp3", None, "out.wav", "PCM_16"),
    ],
)
def test_bit_depth_follows_the_source(tmp_path, source, depth, output, expected):
    soundfile.write(tmp_path / source, sweep(), RATE, depth)
    audio, _ = read_audio(tmp_path / source)
    write_audio(tmp_path / output, audio, RATE, like=tmp_path / source)
    assert soundfile.info(tmp_path / output).subtype == expected
    half_step = 2.0**-16 if expected == "PCM_16" else 2.0**-24
    assert np.abs(read_audio(tmp_path / output)[0] - audio).max() <= half_step


def test_loud_wav_is_written_as_floats(tmp_path):
    assert "floats" in write_audio(tmp_path / "a.wav", 4 * sweep(), RATE)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[0], 4 * sweep(), atol=1e-6)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_other_loud_files_are_turned_down(tmp_path, suffix):
    assert "turned down by 6.9 dB" in write_audio(tmp_path / f"a{suffix}", 4 * sweep(), RATE)
    assert_alike(read_audio(tmp_path / f"a{suffix}")[0], 1.8 * sweep())


def test_full_scale_does_not_wrap_around(tmp_path):
    assert write_audio(tmp_path / "a.wav", [1.0, -1.0], RATE) is None
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[0], [1, -1], atol=2.0**-15)


def test_long_ogg(tmp_path):
    write_audio(tmp_path / "a.ogg", np.zeros(3_000_000, np.float32), 48000)
    assert soundfile.info(tmp_path / "a.ogg").frames == 3_000_000


@pytest.mark.parametrize(
    ("name", "rate", "channels", "cause"),
    [
        ("a.txt", RATE, 1, "extension"),
        ("a.mp3", 96000, 1, "96000 Hz"),
        ("a.mp3", RATE, 3, "3 channels"),
        ("missing/a.wav", RATE, 1, "no folder"),
        ("", RATE, 1, "not a file"),
    ],
)
def test_impossible_outputs_are_refused(tmp_path, name, rate, channels, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name, rate=rate, channels=channels)
    with pytest.raises(InputError, match=cause):
        write_audio(tmp_path / name, sweep(100, channels), rate)
    assert list(tmp_path.iterdir()) == []


def test_an_interruption_leaves_everything_as_it_was(tmp_path):
    old, new = tmp_path / "old.txt", tmp_path / "new.wav"
    old.write_text("before")
    with pytest.raises(KeyboardInterrupt), replacing(old) as first, replacing(new) as second:
        first.write_text("after")
        write_audio(second, sweep(), RATE)
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text() == "before"


def test_a_replaced_file_has_normal_permissions(tmp_path):
    (tmp_path / "plain").touch()
    with replacing(tmp_path / "atomic") as temporary:
        temporary.write_text("whole")
    assert (tmp_path / "atomic").read_text() == "whole"
    assert (tmp_path / "atomic").stat().st_mode == (tmp_path / "plain").stat().st_mode
