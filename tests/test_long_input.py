import io
import json
import signal
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from nmfsep import InputError, read_audio, score, sdr, separate, write_audio
from nmfsep.cli import main
from nmfsep.files import reading, tracking, writing
from nmfsep.notebook import recordings
from nmfsep.signals.samples import resample, scale_noise
from nmfsep.tasks import blocks, scoring
from nmfsep.tasks.masking import Masker

RATE = 16000
CASE = recordings.mixture("allison", "waves")
SHORT = CASE.audio[:RATE] / 4


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "WHOLE_SECONDS", 2)
    monkeypatch.setattr(blocks, "BLOCK_SECONDS", 2)


def names():
    return sorted(path.name for path in Path().iterdir())


def test_the_command_and_the_call_give_the_same_samples():
    audio = np.resize(CASE.audio, (2, 21 * RATE))[:, ::2].astype(np.float32)
    soundfile.write("in.wav", audio.T, 8000, "FLOAT")
    assert main(["separate", "in.wav", "--save-noise", ".", "--picture", "."]) == 0
    result = separate(audio, 8000)
    assert np.array_equal(read_audio("in.speech.wav")[0], result.speech)
    assert np.array_equal(read_audio("in.noise.wav")[0], result.noise)
    assert Path("in.picture.png").read_bytes().startswith(b"\x89PNG")


def test_blocks_follow_a_noise_that_changes(monkeypatch):
    speech = np.resize(CASE.speech, 21 * RATE)
    hiss = np.random.default_rng(0).standard_normal(len(speech))
    rumble = np.convolve(hiss, np.hanning(16), "same")
    noises = [scale_noise(speech, noise, 0) for noise in (hiss, rumble)]
    audio = speech + np.where(np.arange(len(speech)) < 14 * RATE, *noises)
    in_blocks = sdr(speech, separate(audio, RATE, "deformed").speech)
    monkeypatch.setattr(blocks, "WHOLE_SECONDS", 30)
    assert in_blocks > sdr(speech, separate(audio, RATE, "deformed").speech) + 1


def test_blocks_that_disagree_are_faded_into_each_other(monkeypatch):
    gains = iter(range(1, 99))
    monkeypatch.setattr(Masker, "clean", lambda _, audio, model: (next(gains) * audio, {}, []))
    speech = separate(np.ones(30 * RATE), RATE).speech
    assert speech[0] == 1 and speech[-1] > 2
    assert np.abs(np.diff(speech)).max() < 1.1 / RATE


def test_later_blocks_are_fitted_again_on_request(small_blocks):
    result = separate(CASE.audio, RATE)
    assert [block.start for block in result.blocks] == pytest.approx([0, 15576, 31152], abs=1)
    np.testing.assert_allclose(result.blocks[0].costs, result.costs, rtol=1e-3)


@pytest.mark.parametrize("command", ["separate in.wav", "score in.wav in.wav"])
def test_memory_does_not_grow_with_length(command, monkeypatch):
    # The fit and PESQ see one piece at a time, and would only make this slow.
    monkeypatch.setattr(Masker, "clean", lambda _, audio, model: (audio / 2, {}, []))
    monkeypatch.setattr("pesq.pesq", lambda *_: 1.0)
    peaks = []
    for seconds in (54, 216):
        soundfile.write("in.wav", np.tile(SHORT, seconds), RATE)
        tracemalloc.start()
        assert main(command.split()) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 1e6  # the extra sound alone is 10 MB


def test_a_folder_twice_with_a_bad_file_and_namesakes(capsys):
    for name in ("a.wav", "a.flac", "c.wav"):
        write_audio(name, SHORT, RATE)
    for name in ("b.wav", "notes.txt", "._c.wav"):
        Path(name).write_text("not a sound\n" * 50)
    results = []
    for jobs in ("1", "3"):
        assert main(["separate", ".", "--jobs", jobs]) == 1
        printed, said = capsys.readouterr()
        assert printed.split() == ["a.flac.speech.wav", "a.wav.speech.wav", "c.speech.wav"]
        assert "b.wav" in said and ("earlier outputs" in said) == (jobs == "3")
        results.append([read_audio(name)[0] for name in printed.split()])
    np.testing.assert_allclose(*results, atol=2**-15)


# Says when a worker is writing, and holds it there until it is told to stop.
HELD = """
import signal, sys
from nmfsep.cli import main
from nmfsep.files import tracking, writing
write = writing._write_with_soundfile
def held(path, *rest):
    path.write_bytes(b"half")
    print("writing", flush=True)
    tracking.STOP.wait(60)
    write(path, *rest)
writing._write_with_soundfile = held
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main(["separate", ".", "--jobs", "2"]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_parallel_work_leaves_nothing(number):
    for name in "abc":
        write_audio(f"{name}.wav", SHORT, RATE)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HELD], **pipes) as process:
        assert process.stdout.readline().startswith(b"writing")
        process.send_signal(number)
        assert process.communicate()[1] == b""
    assert process.returncode == 128 + number
    assert names() == ["a.wav", "b.wav", "c.wav"]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_in_a_terminal_but_not_in_a_log(terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(tracking, "PATIENCE", 0)
    separate(SHORT, RATE)
    assert ("separating" in screen.getvalue()) == terminal


def test_a_late_peak_or_a_late_nan_is_noticed(capsys):
    audio = np.concatenate([np.zeros(30 * RATE), np.clip(32 * SHORT, -1, 1)])
    soundfile.write("loud.wav", audio, RATE)
    soundfile.write("nan.wav", np.append(audio, np.nan), RATE, "FLOAT")
    assert main(["separate", "loud.wav", "nan.wav"]) == 1
    clipping, nan = capsys.readouterr().err.splitlines()
    assert "would clip" in clipping and "NaN" in nan
    assert names() == ["loud.speech.wav", "loud.wav", "nan.wav"]


def test_a_wav_too_big_for_its_header_is_written_as_rf64(monkeypatch):
    monkeypatch.setattr(writing, "LARGEST_WAV", 2 * RATE)
    for length, kind in ((RATE, "WAV"), (RATE + 1, "RF64")):
        write_audio("a.wav", np.resize(SHORT, length), RATE)
        assert soundfile.info("a.wav").format == kind
        assert len(read_audio("a.wav")[0]) == length


def test_a_cut_wav_of_3_gb_is_not_taken_for_a_streamed_one():
    write_audio("a.wav", SHORT, RATE)
    content = bytearray(Path("a.wav").read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", 3 * 2**30)
    Path("a.wav").write_bytes(content)
    with pytest.raises(InputError, match="truncated"):
        read_audio("a.wav")


def test_a_wav_that_outgrew_its_header_is_read_to_its_end(monkeypatch):
    write_audio("a.wav", SHORT, RATE)
    content = bytearray(Path("a.wav").read_bytes())
    content[4:8], content[40:44] = struct.pack("<I", 1036), struct.pack("<I", 1000)
    Path("a.wav").write_bytes(content)
    monkeypatch.setattr(reading, "_is_placeholder", lambda size: size == 1044)
    assert len(read_audio("a.wav")[0]) == RATE


@pytest.mark.parametrize("name", ["a.wav", "a.caf"])
@pytest.mark.parametrize(
    ("rate", "channels", "cause"), [(RATE, 33, "33 channels"), (384_000, 1, "384000 Hz")]
)
def test_limits_are_refused_before_samples_are_kept(name, rate, channels, cause):
    soundfile.write(name, np.zeros((10, channels)), rate)
    with pytest.raises(InputError, match=cause):
        reading.read_into(None, Path(name))


def test_opus_taken_from_a_video_reads_in_pieces_as_it_does_whole():
    write_audio("first.opus", resample(CASE.audio / 4, RATE, 48000), 48000)
    for old, new in (("first.opus", "video.webm"), ("video.webm", "a.opus")):
        with av.open(old) as source, av.open(new, "w") as copy:
            stream = copy.add_stream_from_template(source.streams.audio[0])
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                copy.mux(packet)
    assert np.array_equal(read_audio("a.opus")[0], soundfile.read("a.opus", dtype="float32")[0])


def test_scores_do_not_depend_on_the_size_of_the_pieces(monkeypatch):
    monkeypatch.setattr(scoring, "pesq", lambda *_, **__: None)
    estimate = np.tanh(CASE.speech + CASE.noise / 3)
    expected = score(CASE.speech, estimate, RATE, noise=CASE.noise)
    monkeypatch.setattr(scoring, "PIECE", len(estimate) // 7 + 10)  # the last is in the tail
    assert score(CASE.speech, estimate, RATE, noise=CASE.noise) == pytest.approx(expected)


def test_score_says_what_it_did_about_rates_and_lengths(capsys):
    speech, audio = CASE.speech[: 3 * RATE] / 4, CASE.audio[: 2 * RATE] / 4
    write_audio("clean.wav", speech, RATE)
    write_audio("estimate.wav", resample(audio, RATE, 48000), 48000)
    assert main(["score", "clean.wav", "estimate.wav", "--json"]) == 0
    printed, said = capsys.readouterr()
    assert json.loads(printed)["sdr"] == pytest.approx(sdr(speech[: 2 * RATE], audio), abs=0.1)
    assert "estimate from 48000 Hz" in said and "16000 samples (1.00 s) of the reference" in said


def test_pesq_of_an_estimate_too_faint_for_its_arithmetic():
    assert scoring.pesq(CASE.speech, 1e-30 * CASE.speech, RATE) == scoring.WORST_PESQ
