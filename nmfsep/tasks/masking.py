"""The way through a model and back: sound, spectrogram, fit, mask, sound."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy import fft

from nmfsep.models.masks import spare_clean_speech, wiener_mask
from nmfsep.models.mixture import Decomposition
from nmfsep.models.settings import MaskSettings
from nmfsep.signals.bands import Bands
from nmfsep.signals.levels import sounding_frames
from nmfsep.signals.spectrogram import RATE, frequencies, istft, stft

DEEPEST = 1e-9  # of the mean power: an empty bin is raised to this


class Masker:
    """Masks audio at its own rate, so that nothing is lost to resampling."""

    def __init__(self, rate: float, settings: MaskSettings) -> None:
        self.settings = settings
        self.window = fft.next_fast_len(round(settings.window * rate / RATE))
        self.hop = max(round(settings.hop * rate / RATE), 1)
        self.bands = Bands(frequencies(self.window, rate), settings.knee)

    def analyse(self, channels: np.ndarray) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """From audio that is not all zeros: its STFTs at unit peak, X, and its power by band.

        X is what a model sees: that power at unit mean, without the silent frames.
        """
        # At unit peak, squares fit in float32 whatever the recording's level.
        scaled = (channels / np.abs(channels).max()).astype(np.float32, copy=False)
        # One channel at a time, since a transform needs several times its result's memory.
        spectra = [stft(channel, self.window, self.hop) for channel in scaled]
        powers = self.bands.pool(reduce(np.add, (np.abs(each) ** 2 for each in spectra)))
        X = powers.compress(sounding_frames(powers), axis=1)
        return spectra, X / X.mean() + DEEPEST, powers

    def clean(
        self, channels: np.ndarray, model: Callable[[np.ndarray], Decomposition]
    ) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
        """The speech in (channels, samples) audio, the model's factors, and its costs."""
        if not channels.any():
            return np.zeros_like(channels), {}, np.zeros(0)
        spectra, X, powers = self.analyse(channels)
        fitted, sounding, settings = model(X), sounding_frames(powers), self.settings
        noise = settings.noise_boost * fitted.noise
        mask = wiener_mask(fitted.speech, noise, settings.mask_exponent, settings.mask_floor)
        mask = spare_clean_speech(_with_silence(mask, sounding, fill=1), powers, settings)
        mask, peak, speech = (
            self.bands.spread(mask),
            np.abs(channels).max(),
            np.zeros_like(channels),
        )
        for row, spectrum in zip(speech, spectra, strict=True):
            row += istft(mask * spectrum, len(row), self.window, self.hop) * peak
        factors = {
            name: _with_silence(matrix, sounding) if name[0] == "H" else self.bands.spread(matrix)
            for name, matrix in fitted.factors.items()
        }
        return speech, factors, fitted.costs


def _with_silence(matrix: np.ndarray, sounding: np.ndarray, fill: float = 0) -> np.ndarray:
    """Put the silent frames back."""
    whole = np.full((len(matrix), len(sounding)), fill, matrix.dtype)
    whole[:, sounding] = matrix
    return whole
