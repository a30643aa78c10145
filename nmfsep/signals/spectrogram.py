"""The short-time Fourier transform and its inverse, with librosa's default framing.

Importing librosa takes longer than separating a minute of speech, so these are written out.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

RATE = 16000  # Hz; speech is analysed at this rate
WINDOW = 1024
HOP = 256


def hann(size: int) -> np.ndarray:
    """The periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def stft(audio: np.ndarray, window: int = WINDOW, hop: int = HOP) -> np.ndarray:
    """The complex spectrogram, (bins, frames). Frame t is centred on sample ``t * hop``."""
    padded = np.pad(audio, (window // 2, window - window // 2))
    frames = sliding_window_view(padded, window)[::hop]
    return fft.rfft(frames * hann(window)).T


def istft(spectrum: np.ndarray, length: int, window: int = WINDOW, hop: int = HOP) -> np.ndarray:
    """The signal of `length` samples whose `stft` is closest to `spectrum`."""
    frames = fft.irfft(spectrum.T, window) * hann(window)
    overlap = _overlap_add(np.broadcast_to(hann(window) ** 2, frames.shape), hop)
    kept = slice(window // 2, window // 2 + length)
    return _overlap_add(frames, hop)[kept] / overlap[kept]


def _overlap_add(frames: np.ndarray, hop: int) -> np.ndarray:
    count, window = frames.shape
    rows = np.zeros((count + window // hop, hop), frames.dtype)
    for shift, start in enumerate(range(0, window, hop)):
        piece = frames[:, start : start + hop]
        rows[shift : shift + count, : piece.shape[1]] += piece
    return rows.ravel()


def power(audio: np.ndarray, window: int = WINDOW, hop: int = HOP) -> np.ndarray:
    """The power spectrogram, (bins, frames)."""
    return np.abs(stft(audio, window, hop)) ** 2


def frequencies(bins: int) -> np.ndarray:
    """The frequency in Hz of each of a spectrogram's rows."""
    return np.linspace(0, RATE / 2, bins)
