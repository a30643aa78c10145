"""Spectral envelopes: the smooth curve that the vocal tract draws over a spectrum (chapter 3)."""

import numpy as np
from scipy import fft

ORDER = 50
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
