"""Spectral envelopes: the smooth curve that the vocal tract draws over a spectrum (chapter 3)."""

import numpy as np
from scipy import fft

from nmfsep.signals.excitations import HIGHEST_PITCH, LOWEST_PITCH

ORDER = 50  # at 16 kHz
PASSES = 12


def cepstral_smoothing(log_spectra: np.ndarray, order: int = ORDER) -> np.ndarray:
    """Keep of each column only the ripples that are slower than `order` cepstral coefficients."""
    cepstra = fft.dct(log_spectra, type=1, axis=0)
    cepstra[order + 1 :] = 0
    return fft.idct(cepstra, type=1, axis=0)


def true_envelope(X: np.ndarray, order: int = ORDER, passes: int = PASSES) -> np.ndarray:
    """The smooth curve through the peaks of each column of a power spectrogram.

    Smoothing alone runs between peaks and valleys, so each pass first fills the valleys up to the
    last curve (Villavicencio, Röbel and Rodet, 2006).
    """
    filled = np.log(X + 1e-10 * X.max(axis=0) + np.finfo(X.dtype).tiny)
    envelope = cepstral_smoothing(filled, order)
    for _ in range(passes - 1):
        filled = np.maximum(filled, envelope)
        envelope = cepstral_smoothing(filled, order)
    return np.exp(envelope)


def periodicity(X: np.ndarray, rate: float) -> np.ndarray:
    """How well each frame of a power spectrogram repeats itself after one pitch period, 0 to 1."""
    autocorrelation = fft.irfft(X, axis=0)
    periods = slice(int(rate / HIGHEST_PITCH), int(rate / LOWEST_PITCH))
    return autocorrelation[periods].max(axis=0) / (autocorrelation[0] + np.finfo(X.dtype).tiny)
