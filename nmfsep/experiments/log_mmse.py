"""The classical denoiser: Ephraim and Malah's log-spectral estimator (1985), with noise tracking.

The noise is followed through its probability of speech, as Gerkmann and Hendriks (2012) do it.
The constants are theirs, for frames of 32 ms that overlap by half.
"""

import numpy as np
from scipy.special import exp1

from nmfsep.signals.spectrogram import istft, stft

WINDOW, HOP = 512, 256
SPEECH_SNR = 10**1.5  # assumed wherever there is speech
LEAST_SNR = 10**-2.5
MEMORY = 0.98  # of the last frame's speech


def log_mmse(audio: np.ndarray) -> np.ndarray:
    """The speech in mono audio at 16 kHz."""
    spectrum = stft(audio, WINDOW, HOP)
    powers = np.abs(spectrum.T).astype(float) ** 2 + 1e-20
    noise = powers[:5].mean(axis=0)
    lately, speech, gains = np.zeros_like(noise), noise, np.empty_like(powers)
    for gain, power in zip(gains, powers, strict=True):
        evidence = np.exp(-power / noise * SPEECH_SNR / (1 + SPEECH_SNR))
        presence = 1 / (1 + (1 + SPEECH_SNR) * evidence)
        lately = 0.9 * lately + 0.1 * presence
        # Where speech seems never to stop, the noise's estimate would stall.
        presence = np.where(lately > 0.99, np.minimum(presence, 0.99), presence)
        noise = noise + 0.2 * (1 - presence) * (power - noise)
        snr = MEMORY * speech / noise + (1 - MEMORY) * np.maximum(power / noise - 1, 0)
        wiener = 1 - 1 / (1 + np.maximum(snr, LEAST_SNR))
        gain[:] = np.minimum(wiener * np.exp(exp1(wiener * power / noise) / 2), 1)
        speech = gain**2 * power
    return istft(gains.T * spectrum, len(audio), WINDOW, HOP)
