"""What our separation is compared with. Each takes a case and gives its estimate of the speech."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from nmfsep.experiments.corpus import Case
from nmfsep.experiments.log_mmse import log_mmse
from nmfsep.models.deep import DeepSettings, read_weights
from nmfsep.models.masks import wiener_mask
from nmfsep.models.mixture import Decomposition, quiet_level
from nmfsep.models.network import plain_mask, stretches
from nmfsep.models.unfolding import MASK_EXPONENT
from nmfsep.signals.samples import resample
from nmfsep.signals.spectrogram import RATE, istft, power, stft
from nmfsep.tasks.masking import Masker

# Only a clone has this file: the package ships one network, not two.
MASK_NETWORK = Path(__file__).parents[2] / "book/mask-network.npz"
MASK_NETWORK_SETTINGS = DeepSettings(noise_boost=2, mask_exponent=0.8, mask_floor=0)
_weights = cache(read_weights)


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


def noisereduce(case: Case) -> np.ndarray:
    """Spectral gating (Sainburg, Thielk and Gentner, 2020), with its defaults."""
    from noisereduce import reduce_noise

    return reduce_noise(unprocessed(case), RATE)


def mask_network(case: Case, **changes: Any) -> np.ndarray:
    """A network with no NMF in it, of deep NMF's size and trained on the same examples."""

    def model(X: np.ndarray) -> Decomposition:
        mask = np.zeros_like(X)
        for span, fade in stretches(X.shape[1]):
            part = X[:, span] / X[:, span].mean()
            mask[:, span] += fade * plain_mask(_weights(MASK_NETWORK), part, quiet_level(part))
        # As two powers, so that the mask's settings mean what they do for deep NMF.
        speech, noise = np.clip([mask, 1 - mask], 0, 1) ** (1 / MASK_EXPONENT)
        return Decomposition(speech, noise, {}, np.zeros(0))

    masker = Masker(RATE, replace(MASK_NETWORK_SETTINGS, **changes))
    return masker.clean(unprocessed(case)[None], model)[0][0]


PEERS: dict[str, Callable[..., np.ndarray]] = {
    "unprocessed": unprocessed,
    "noisereduce": noisereduce,
    "log-MMSE": lambda case: log_mmse(unprocessed(case)),
    "RNNoise": rnnoise,
    "mask-network": mask_network,
    "oracle": oracle,
}
