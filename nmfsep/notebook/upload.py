"""A form that cleans the reader's own recording."""

import html
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np

from nmfsep.errors import InputError
from nmfsep.files.audio import write_audio
from nmfsep.files.reading import read_into
from nmfsep.files.spool import spooling
from nmfsep.notebook.controls import Control
from nmfsep.notebook.figures import caption
from nmfsep.notebook.markup import Html, data_url
from nmfsep.notebook.results import SHOWN_SECONDS, book_style, show
from nmfsep.notebook.style import COLORMAPS
from nmfsep.notebook.widgets import BUILDING_SITE, explore
from nmfsep.signals.spectrogram import RATE
from nmfsep.tasks.separation import Separation, separate

METHODS = ("deep", "deformed", "fixed", "semi-supervised")
MOST_SAMPLES = 6_000_000  # over all channels: the download has to travel inside the page
PARTS = {  # by what follows the W or the H in a factor's name
    "ex": ("Excitation", "excitation"),
    "phi": ("Filter", "filter"),
    "s": ("Speech", "speech"),
    "n": ("Noise", "noise"),
}
RANGE_DB = 50


def try_recording(path: str | Path) -> Html | ipywidgets.VBox:
    """Clean the file at `path` with a choice of methods, and then any that the reader uploads.

    The static site has no kernel to upload to, so it offers the choice alone.
    """
    path = Path(path)
    methods = Control(METHODS, label="Method")
    if os.environ.get(BUILDING_SITE):
        return explore(lambda method: Html(report(path, path.name, method)), method=methods)

    # Jupyter's server drops a larger message before Python sees it, so we can only warn.
    upload = ipywidgets.FileUpload(description="Upload, under 10 MB", layout={"width": "16em"})
    choice, output = methods.widget("Method"), ipywidgets.HTML(layout={"max_width": "50em"})

    def refresh(_: object = None) -> None:
        output.value = _line("Working…")
        with TemporaryDirectory() as folder:
            file, name = path, path.name
            if upload.value:  # its name is never used as a path
                file, name = Path(folder, "upload"), upload.value[0]["name"]
                file.write_bytes(upload.value[0]["content"])
            try:
                output.value = report(file, name, METHODS[choice.value])
            except InputError as error:
                output.value = _line(str(error).replace(str(file), name))

    upload.observe(refresh, "value")
    choice.observe(refresh, "value")
    refresh()
    return ipywidgets.VBox([upload, choice, output])


def report(file: Path, name: str, method: str) -> str:
    """The HTML of a file's separation: a link to its speech, players, spectrograms and factors."""
    with spooling() as whole:  # a small upload may decode to hours of sound
        rate = read_into(whole, file)
        audio = whole[:, : MOST_SAMPLES // whole.channels]
    result = separate(audio, rate, method)
    if not audio.any():
        raise InputError(f"{name} is silent")
    about = f"{name}: {whole.shape[-1] / rate:.1f} s at {rate} Hz."
    if audio.shape != whole.shape:
        about += (
            f" Only the first {audio.shape[-1] / rate:.0f} s are cleaned here;"
            " the command nmfsep separate takes it all."
        )
    with book_style():
        pictures = (show(result) or "") + (_factors(result).source if result.factors else "")
    return _line(about) + _download(result, file, f"{Path(name).stem}.speech.wav") + pictures


def _line(text: str) -> str:
    return f'<p role="status" style="overflow-wrap:anywhere">{html.escape(text)}</p>'


def _download(result: Separation, like: Path, name: str) -> str:
    with TemporaryDirectory() as folder:
        file = Path(folder, "speech.wav")
        notice = write_audio(file, result.speech, result.rate, like=like)
        address = data_url(file.read_bytes(), "audio/wav")
    link = (
        f'<p><a download="{html.escape(name)}" style="text-decoration:underline" '
        f'href="{address}">Download the speech (WAV)</a></p>'
    )
    return link + (_line(notice) if notice else "")


def _factors(result: Separation) -> Html:
    """Each dictionary beside its activations, in decibels."""
    parts = {part: look for part, look in PARTS.items() if f"W{part}" in result.factors}
    per_decade = 20 if "s" in parts else 10  # the plain methods fit magnitudes
    frame = result.settings.hop / RATE
    _, axes = plt.subplots(
        len(parts), 2, figsize=(6, 1.8 * len(parts)), width_ratios=(1, 2), squeeze=False
    )
    for (left, right), (part, (title, color)) in zip(axes, parts.items(), strict=True):
        W = result.factors[f"W{part}"]
        H = result.factors[f"H{part}"][:, : round(SHOWN_SECONDS / frame)]
        peaks, numbers = W.max(axis=0), (0.5, len(H) + 0.5)
        for ax, M, extent in (
            (left, W / peaks, (*numbers, 0, result.rate / 2000)),
            (right, peaks[:, None] * H, (0, H.shape[1] * frame, *numbers)),
        ):
            levels = per_decade * np.log10(M / (M.max() or 1) + 1e-12)
            ax.imshow(
                levels, COLORMAPS[color], aspect="auto", vmin=-RANGE_DB, vmax=0,
                origin="lower", extent=extent, interpolation=None if part == "ex" else "nearest",
            )  # fmt: skip
        left.set(title=f"{title} $W$", ylabel="kHz", ylim=(0, min(result.rate, RATE) / 2000))
        right.set(title=f"{title} $H$", ylabel="Component", yticks=[1, len(H)])
        left.set_xticks([1, len(H)])
    left.set_xlabel("Component")
    right.set_xlabel("Time (s)")
    return caption(
        "The fitted factors: spectra on the left, and when each one sounds on the right. "
        f"White is {RANGE_DB} dB under black.",
        alt="For each part of the model, its dictionary of spectra beside their activations.",
    )
