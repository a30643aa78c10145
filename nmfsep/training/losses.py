"""What training lowers. Each error is in logarithms, so a halving counts the same everywhere."""

import jax
import jax.numpy as jnp
import numpy as np

from nmfsep.models.network import QUIETEST, Array, Weights, plain_mask
from nmfsep.models.unfolding import BANDS, CENTRES, MASK_EXPONENT, TINY, Estimate, unfold
from nmfsep.training.mixtures import Example

BINS = 1 / BANDS.pool(np.eye(len(BANDS.frequencies))).max(axis=1, keepdims=True)  # in each band
LOUDNESS = 0.2  # the power of a power that the ear roughly follows
HEARD, ANNOYING, HONEST, EARLY = 0.3, 0.7, 0.25, 0.1  # each error's weight, beside the distortion

_BARKS = 6 * np.arcsinh(CENTRES / 600)
_PEAKS, _SPACING = np.linspace(1.2, _BARKS[-1] - 0.2, 40, retstep=True)
EAR = np.maximum(1 - np.abs(_BARKS - _PEAKS[:, None]) / _SPACING, 0) * BINS.T  # critical bands
TELEPHONE = ((CENTRES > 350) & (CENTRES < 3250))[:, None]
SYLLABLE = 16  # frames; an example has a whole number of them


def plain_loss(weights: Weights, example: Example) -> Array:
    return mask_loss(plain_mask(weights, example.X, example.floor), example)


def deep_loss(weights: Weights, example: Example) -> Array:
    """The last mask's loss, plus what keeps the factors and the early layers worth looking at."""
    *early, last = unfold(weights, example.X, example.floor)
    noise = jnp.abs(example.X - 2 * example.shared + example.speech)
    # A mask needs only the ratio of its two sides. This makes each side a spectrogram.
    honest = jnp.log(_heard(last.speech, example.speech) + _heard(last.noise, noise))
    on_the_way = sum(_distortion(_mask(each), example) for each in early) / len(early)
    return mask_loss(_mask(last), example) + HONEST * honest + EARLY * on_the_way


def mask_loss(mask: Array, example: Example) -> Array:
    """The distortion, which SDR measures, and two errors in loudness, which the ear notices."""
    kept = mask * mask * example.X
    heard = jnp.log(_heard(kept, example.speech) + 3e-4)
    return _distortion(mask, example) + HEARD * heard + ANNOYING * _annoyance(kept, example)


def _distortion(mask: Array, example: Example) -> Array:
    """The power of ``mask * mixture - speech``. Below a floor, nobody hears a gain."""
    error = mask * mask * example.X - 2 * mask * example.shared + example.speech
    return jnp.log((error * BINS).mean() / BINS.mean() + 3e-4)


def _heard(power: Array, target: Array) -> Array:
    def loudness(power: Array) -> Array:
        return jnp.exp(LOUDNESS * jnp.log(power + QUIETEST))

    return ((loudness(power) - loudness(target)) ** 2).mean()


def _annoyance(power: Array, example: Example) -> Array:
    """A sketch of PESQ: added sound is worse than lost sound, and the worst moments count most."""
    level = (EAR @ (TELEPHONE * (example.speech + 1e-3 * example.X))).mean()
    got, wanted = EAR @ power / level, EAR @ example.speech / level
    loudness = [jnp.exp(0.23 * jnp.log(each + 1e-5)) for each in (got, wanted)]
    audible = jnp.maximum(jnp.abs(jnp.subtract(*loudness)) - jnp.minimum(*loudness) / 4, 0)
    excess = jax.lax.stop_gradient((got + 2e-4) / (wanted + 2e-4))
    added = audible * jnp.where(excess > 2.5, jnp.minimum(1.4 * excess, 12), 0)
    frames = jnp.sqrt((audible**2).mean(axis=0) + 1e-8) + 0.3 * added.mean(axis=0)
    syllables = (frames.reshape(-1, SYLLABLE) ** 6).mean(axis=1) + 1e-20
    return jnp.log(jnp.cbrt(syllables).mean() + 1e-4)


def _mask(estimate: Estimate) -> Array:
    """`wiener_mask`, in a form whose gradient is finite everywhere."""
    log_odds = jnp.log(estimate.speech + TINY) - jnp.log(estimate.noise + TINY)
    return jax.nn.sigmoid(MASK_EXPONENT * log_odds)
