"""The way through a model and back: sound, spectrogram, fit, mask, sound."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from nmfsep.models.masks import speech_mask
from nmfsep.models.mixture import Decomposition
from nmfsep.models.settings import Settings
from nmfsep.signals.bands import Bands
from nmfsep.signals.spectrogram import RATE, frequencies, istft, stft

# Frames this far below the mean power say nothing about the noise, and pass as they are.
SILENCE = 1e-6
HUSH = 1e-4  # the same, before the first louder frame and after the last
DEEPEST = 1e-9  # of the mean power: an empty bin is raised to this


class Masker:
    """Masks audio at its own rate, so that nothing is lost to resampling."""

    def __init__(self, rate: float, settings: Settings) -> None:
        self.settings = settings
        self.window = fft.next_fast_len(round(settings.window * rate / RATE))
        self.hop = max(round(settings.hop * rate / RATE), 1)
        self.bands = Bands(frequencies(self.window, rate), settings.knee)

    def spectrogram(self, channels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each channel's STFT; X, their power at unit mean; and which frames X has kept."""
        # At unit peak, squares fit in float32 whatever the recording's level.
        scaled = (channels / _peak(channels)).astype(np.float32, copy=False)
        spectra = stft(scaled, self.window, self.hop)
        X = self.bands.pool(np.sum(np.abs(spectra) ** 2, axis=0))
        sounding = _sounding(X.mean(axis=0))
        X = X.compress(sounding, axis=1)
        return spectra, X / X.mean() + DEEPEST if X.size else X, sounding

    def clean(
        self, channels: np.ndarray, model: Callable[[np.ndarray], Decomposition]
    ) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
        """The speech in (channels, samples) audio, the model's factors, and its costs."""
        spectra, X, sounding = self.spectrogram(channels)
        if not sounding.any():
            return channels, {}, np.zeros(0)
        fitted = model(X)
        mask = self.bands.spread(_with_silence(speech_mask(X, fitted, self.settings), sounding, 1))
        speech = istft(mask * spectra, channels.shape[1], self.window, self.hop)
        factors = {
            name: _with_silence(matrix, sounding) if name[0] == "H" else self.bands.spread(matrix)
            for name, matrix in fitted.factors.items()
        }
        return speech.astype(channels.dtype) * _peak(channels), factors, fitted.costs


def _peak(channels: np.ndarray) -> float:
    return float(np.abs(channels).max()) or 1.0


def _sounding(levels: np.ndarray) -> np.ndarray:
    loud = levels > HUSH * levels.mean()
    begun, unfinished = np.logical_or.accumulate(loud), np.logical_or.accumulate(loud[::-1])[::-1]
    return begun & unfinished & (levels > SILENCE * levels.mean())


def _with_silence(matrix: np.ndarray, sounding: np.ndarray, fill: float = 0) -> np.ndarray:
    """Put the silent frames back."""
    whole = np.full((len(matrix), len(sounding)), fill, matrix.dtype)
    whole[:, sounding] = matrix
    return whole
