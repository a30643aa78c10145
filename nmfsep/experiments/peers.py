"""What our separation is compared with. Each takes a case and gives its estimate of the speech."""

import numpy as np

from nmfsep.experiments.corpus import Case
from nmfsep.models.masks import wiener_mask
from nmfsep.signals.samples import resample
from nmfsep.signals.spectrogram import RATE, istft, power, stft


def unprocessed(case: Case) -> np.ndarray:
    return case.speech + case.noise


def oracle(case: Case) -> np.ndarray:
    """The Wiener mask of the true speech and noise."""
    mask = wiener_mask(power(case.speech), power(case.noise))
    return istft(mask * stft(case.speech + case.noise), len(case.speech))


def rnnoise(case: Case) -> np.ndarray:
    """RNNoise (Valin, 2018), by pyrnnoise's thinnest interface, with its 20 ms of delay removed."""
    from pyrnnoise import rnnoise

    size, delay = rnnoise.FRAME_SIZE, 2 * rnnoise.FRAME_SIZE
    audio = resample(case.speech + case.noise, RATE, rnnoise.SAMPLE_RATE)
    gain = 2**15 / max(1, 1.2 * np.abs(audio).max())  # it works in 16-bit integers
    samples = np.pad(audio * gain, (0, delay + -len(audio) % size)).clip(-(2**15), 2**15 - 1)
    state = rnnoise.create()
    frames = samples.astype(np.int16).reshape(-1, size)
    cleaned = np.concatenate([rnnoise.process_mono_frame(state, frame)[0] for frame in frames])
    rnnoise.destroy(state)
    return resample(cleaned[delay : delay + len(audio)] / gain, rnnoise.SAMPLE_RATE, RATE)


PEERS = {"unprocessed": unprocessed, "RNNoise": rnnoise, "oracle": oracle}
