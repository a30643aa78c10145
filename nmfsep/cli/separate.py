"""Write the speech of noisy recordings or videos."""

import argparse
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from nmfsep.cli.batch import Outcome, run_all
from nmfsep.cli.inputs import recordings_in
from nmfsep.cli.messages import say
from nmfsep.cli.outputs import check_picture, refuse_clashes
from nmfsep.errors import InputError
from nmfsep.files.atomic import replacing
from nmfsep.files.reading import read_audio, read_into
from nmfsep.files.spool import Spool, spooling
from nmfsep.files.writing import check_writable, write_sound
from nmfsep.models.settings import PRESETS
from nmfsep.models.voice import Voice, default_voice
from nmfsep.signals.samples import resample
from nmfsep.tasks.blocks import Separator
from nmfsep.tasks.methods import METHODS, choose, default_method
from nmfsep.tasks.separation import prepare

# What each output is called in a folder, after the recording's own name.
ENDINGS = {"speech": ".speech.wav", "noise": ".noise.wav", "picture": ".picture.png"}
USUAL_JOBS = min(os.cpu_count() or 1, 4)  # each needs memory of its own
DRAWING = Lock()  # pyplot serves one thread at a time


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recordings", nargs="+", type=Path, metavar="IN", help="sound or video files, or folders")
    add("-o", "--output", dest="speech", metavar="OUT", help="by default, IN.speech.wav")
    add("--save-noise", dest="noise", metavar="OUT", help="also write what was taken out")
    add("--picture", metavar="OUT", help="also draw the spectrograms")
    about = "one of %(choices)s; default: deep, or deformed for a preset or setting that needs it"
    add("--method", choices=METHODS, metavar="METHOD", help=about)
    about = "from nmfsep learn; repeat it for the identity methods"
    add("--voice", type=Path, action="append", default=[], metavar="VOICE.npz", help=about)
    about = "change one of the manual's settings; may be repeated"
    add("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help=about)
    add("--noise-sample", type=Path, metavar="FILE", help="the noise alone, for supervised")
    add("--preset", choices=PRESETS, default="fast", help="the model's sizes; default: fast")
    about = "how many files to work on at once; default: %(default)s"
    add("--jobs", type=int, default=USUAL_JOBS, metavar="N", help=about)
    parser.epilog = "Each OUT is a file, or a folder that exists. Several inputs need folders."


def _setting(text: str) -> tuple[str, object]:
    """A name and its value, such as 3, 1e-5, inf, true or textbook."""
    name, _, word = (part.strip() for part in text.partition("="))
    try:
        value: object = int(word) if word.isdecimal() else float(word)
    except ValueError:
        value = {"true": True, "false": False}.get(word.lower(), word)
    return name.replace("-", "_"), value


def run(options: argparse.Namespace) -> int:
    if (options.method == "supervised") != bool(options.noise_sample):
        raise InputError("--method supervised and --noise-sample go together")
    if options.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {options.jobs}")
    stems, status = _find(options.recordings)
    plan = {path: _destinations(path, stem, options) for path, stem in stems.items()}
    inputs = [*plan, *options.voice, *filter(None, [options.noise_sample])]
    refuse_clashes(inputs, [path for outputs in plan.values() for path in outputs.values()])
    voices = [Voice.load(path) for path in options.voice] or [default_voice()]
    preset, settings = options.preset, dict(options.set)
    method = options.method or default_method(preset, settings)
    choose(method, preset, settings, len(voices))  # refuse once, at once
    noise = read_audio(options.noise_sample) if options.noise_sample else None

    def separator_for(rate: int) -> Separator:
        sample = resample(*noise, rate) if noise else None
        return prepare(rate, method, voices, sample, None, preset, seed=0, settings=settings)

    def job(recording: Path) -> Outcome:
        return _separate_file(recording, plan[recording], separator_for)

    return status | run_all(job, list(plan), options.jobs) if plan else status


def _find(given: list[Path]) -> tuple[dict[Path, str], int]:
    """Each recording with the stem of its outputs, and 1 if a folder had none to give."""
    stems: dict[Path, str] = {}
    status = 0
    for path in given:
        try:
            found = (
                recordings_in(path, tuple(ENDINGS.values())) if path.is_dir() else {path: path.stem}
            )
            if not found:
                raise InputError(f"the folder {path} has no recordings")
            stems |= found
        except (InputError, OSError) as error:
            say(error)
            status = 1
    return stems, status


def _destinations(recording: Path, stem: str, options: argparse.Namespace) -> dict[str, Path]:
    outputs = {"speech": recording.parent / (stem + ENDINGS["speech"])}
    for kind, ending in ENDINGS.items():
        if (place := getattr(options, kind)) is None:
            continue
        if Path(place).is_dir():
            outputs[kind] = Path(place, stem + ending)
        elif options.recordings != [recording] or not Path(place).suffix:
            raise InputError(f"there is no folder {place} to write into")
        else:
            outputs[kind] = Path(place)
    return outputs


def _separate_file(
    recording: Path, outputs: dict[str, Path], separator_for: Callable[[int], Separator]
) -> Outcome:
    sounds = {kind: path for kind, path in outputs.items() if kind != "picture"}
    for path in sounds.values():
        check_writable(path)
    if picture := outputs.get("picture"):
        with DRAWING:
            check_picture(picture)
    # Beside the output, since the system's temporary folder may be held in memory.
    folder = outputs["speech"].parent
    with spooling(folder) as audio, spooling(folder) as noise, ExitStack() as all_or_none:
        rate = read_into(audio, recording)
        for path in sounds.values():
            check_writable(path, rate=rate, channels=audio.channels)
        for span, speech, _ in separator_for(rate).run(audio, f"separating {recording.name!r}"):
            if picture or "noise" in outputs:
                noise.append(audio[:, span] - speech)
            audio[:, span] = speech
        parts = {"speech": audio, "noise": noise}
        places = {
            kind: all_or_none.enter_context(replacing(path)) for kind, path in outputs.items()
        }
        notices = [write_sound(places[kind], parts[kind], rate, like=recording) for kind in sounds]
        if picture:
            _draw(places["picture"], audio, noise, rate)
    return list(outputs.values()), list(filter(None, notices))


def _draw(path: Path, speech: Spool, noise: Spool, rate: int) -> None:
    with DRAWING:
        import matplotlib.pyplot as plt

        from nmfsep.notebook.overview import draw_overview

        plt.switch_backend("agg")  # a window could only be made in the main thread
        figure = draw_overview(speech, noise, rate)
        figure.savefig(path)
        plt.close(figure)
