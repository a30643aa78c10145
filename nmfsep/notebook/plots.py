"""Drawing spectrograms and factorizations. Matrices are (bins, frames)."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from nmfsep.errors import InputError
from nmfsep.notebook.style import COLORMAPS, COLORS
from nmfsep.signals.spectrogram import HOP, RATE, WINDOW, stft

MOST_FRAMES = 2000  # a picture has no room for more
MOST_CURVES = 8  # more components than this are drawn as an image


def draw_spectrogram(
    V: ArrayLike,
    *,
    ax: Axes | None = None,
    rate: int = RATE,
    hop: int = HOP,
    power: bool = False,
    reference: float | None = None,
    range_db: float = 70,
    color: str = "mixture",
    title: str = "",
    max_khz: float | None = None,
    colorbar: bool = True,
) -> AxesImage:
    """Draw magnitudes, or powers if `power`, in decibels against seconds and kilohertz.

    `reference` is the value of `V` drawn as 0 dB, by default its largest: give panels that are
    compared the same one. `color` is a key of `COLORS`. Without `ax`, a new figure is made.
    """
    V = _matrix("the spectrogram", V)
    if color not in COLORS:
        raise InputError(f"color must be one of {', '.join(COLORS)}, not {color!r}")
    ax = ax or plt.subplots()[1]
    image = ax.imshow(
        _decibels(V, V.max() if reference is None else reference, power, range_db),
        extent=(*_edges(V.shape[1], hop / rate), *_edges(len(V), _khz_per_bin(V, rate))),
        origin="lower",
        aspect="auto",
        cmap=COLORMAPS[color],
        vmin=-range_db,
        vmax=0,
    )
    ax.set(xlabel="Time (s)", ylabel="Frequency (kHz)", title=title)
    ax.set_ylim(0, max_khz or rate / 2000)
    if colorbar:
        ax.figure.colorbar(image, ax=ax, label="Level (dB)", pad=0.02)
    return image


def draw_separation(speech: np.ndarray, noise: np.ndarray, rate: int = RATE) -> Figure:
    """Draw the spectrograms of a mixture and of its two parts on one scale, in a new figure."""
    hop = max(HOP * rate // RATE, speech.shape[-1] // MOST_FRAMES)
    window = 2 * (WINDOW * rate // RATE // 2)
    figure, axes = plt.subplots(3, 1, figsize=(6, 5.4), sharex=True)
    parts, reference = {"mixture": speech + noise, "speech": speech, "noise": noise}, None
    for ax, (name, audio) in zip(axes, parts.items(), strict=True):
        X = np.abs(stft(np.atleast_2d(audio), window, hop)).mean(axis=0)
        reference = reference or X.max()
        draw_spectrogram(
            X, ax=ax, rate=rate, hop=hop, reference=reference, color=name, title=name.title()
        )
        ax.set_ylabel("kHz")
        ax.label_outer()
    return figure


def draw_factorization(
    W: ArrayLike,
    H: ArrayLike,
    V: ArrayLike | None = None,
    *,
    rate: int = RATE,
    hop: int = HOP,
    power: bool = False,
    range_db: float = 70,
    color: str = "mixture",
    max_khz: float | None = None,
) -> dict[str, Axes]:
    """Draw `V` (by default `W @ H`) with `W` to its left and `H` above, in a new figure.

    Each component is scaled to its own peak: `W` is in decibels, and `H` in amplitude.
    Returns the axes, under "W", "H" and "V".
    """
    W, H = _matrix("W", W), _matrix("H", H)
    if W.shape[1] != len(H):
        raise InputError(f"W has {W.shape[1]} columns but H has {len(H)} rows")
    V = W @ H if V is None else _matrix("V", V)
    if V.shape != (len(W), H.shape[1]):
        raise InputError(f"V has shape {V.shape} but W @ H has {(len(W), H.shape[1])}")

    _, axes = plt.subplot_mosaic(
        ".H;WV", figsize=(6, 4.6), width_ratios=(1, 2.4), height_ratios=(1, 2)
    )
    axes["W"].sharey(axes["V"])
    axes["H"].sharex(axes["V"])
    image = draw_spectrogram(
        V,
        ax=axes["V"],
        rate=rate,
        hop=hop,
        power=power,
        range_db=range_db,
        color=color,
        max_khz=max_khz,
    )
    seconds, khz = image.get_extent()[:2], image.get_extent()[2:]
    spectra = 1 + _decibels(_unit_peaks(W.T), 1, power, range_db) / range_db
    gains = _unit_peaks(H) ** (0.5 if power else 1)
    _draw_components(axes["W"], spectra, khz, color, upright=True)
    _draw_components(axes["H"], gains, seconds, color, upright=False)
    axes["W"].set(
        xlabel="Columns of $W$", ylabel="Frequency (kHz)", ylim=(0, max_khz or rate / 2000)
    )
    axes["H"].set(ylabel="Rows of $H$", xlim=seconds)
    axes["H"].tick_params(labelbottom=False)
    axes["V"].tick_params(labelleft=False)
    axes["V"].set_ylabel("")
    return axes


def _draw_components(
    ax: Axes, rows: np.ndarray, edges: tuple[float, float], color: str, *, upright: bool
) -> None:
    """Draw rows of values from 0 to 1 side by side, numbered from 1."""
    count = len(rows)
    numbers = np.arange(1, count + 1)
    if count <= MOST_CURVES:
        centres = np.linspace(*edges, 2 * rows.shape[1] + 1)[1::2]
        fill = ax.fill_betweenx if upright else ax.fill_between
        for number, row in zip(numbers, rows, strict=True):
            fill(centres, number, number + 0.9 * row, color=COLORS[color], linewidth=0.5)
    else:
        span = (0.5, count + 0.5)
        ax.imshow(
            rows.T if upright else rows,
            extent=(*span, *edges) if upright else (*edges, *span),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            cmap=COLORMAPS[color],
            vmin=0,
            vmax=1,
        )
        numbers = numbers[[0, -1]]
    (ax.xaxis if upright else ax.yaxis).set_ticks(numbers)


def _matrix(name: str, values: ArrayLike) -> np.ndarray:
    matrix = np.asarray(values)
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"{name} must be a matrix, but has shape {matrix.shape}")
    if np.iscomplexobj(matrix) or not np.isfinite(matrix).all() or matrix.min() < 0:
        raise InputError(f"{name} must be real, finite and non-negative")
    return matrix


def _decibels(values: np.ndarray, reference: float, power: bool, range_db: float) -> np.ndarray:
    per_decade = 10 if power else 20
    return per_decade * np.log10(
        np.maximum(values / (reference or 1), 10 ** (-range_db / per_decade))
    )


def _unit_peaks(rows: np.ndarray) -> np.ndarray:
    peaks = rows.max(axis=1, keepdims=True)
    return rows / np.where(peaks > 0, peaks, 1)


def _khz_per_bin(V: np.ndarray, rate: int) -> float:
    return rate / 2000 / max(len(V) - 1, 1)


def _edges(count: int, step: float) -> tuple[float, float]:
    """Where an image starts and ends if its pixels are centred on 0, step, 2 step..."""
    return -step / 2, (count - 0.5) * step
