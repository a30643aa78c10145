"""Deep NMF: the source/filter model's updates, unfolded into layers that can be trained.

A layer is one multiplicative update for the Kullback-Leibler divergence, with learnt dictionaries
and exponents, times a correction from the network in `nmfsep.models.network`.
"""

from typing import NamedTuple

from nmfsep.models.network import QUIETEST, Array, Weights, along_time, answer, first_state, think
from nmfsep.signals.bands import Bands
from nmfsep.signals.spectrogram import frequencies

KNEE = 1500
BANDS = Bands(frequencies(), KNEE)
CENTRES = BANDS.centres
ROWS = len(CENTRES)
MASK_EXPONENT = 0.8  # in training
TINY = 1e-12


class Estimate(NamedTuple):
    """``X ~ excitation * envelope + noise``, after some layers."""

    factors: dict[str, Array]
    excitation: Array  # Wex @ Hex
    envelope: Array  # Wphi @ Hphi
    noise: Array  # Wn @ Hn

    @property
    def speech(self) -> Array:
        return self.excitation * self.envelope


def unfold(weights: Weights, X: Array, floor: Array, D: Array = 1) -> list[Estimate]:
    """The estimate at the start, then after each layer.

    X is a power spectrogram in `BANDS` at unit mean, and `floor` its `quiet_level`. One gain curve,
    which starts at D, deforms all the envelopes. Another, from the floor, deforms the noises.
    """
    xp = X.__array_namespace__()
    Wex, envelopes, noises = (xp.exp(weights[f"log_{name}"]) for name in ("Wex", "Wphi", "Wn"))
    cuts = [Wex.shape[1], Wex.shape[1] + envelopes.shape[1]]

    def estimate(log_H: Array, D: Array, Dn: Array) -> Estimate:
        log_Hex, log_Hphi, log_Hn = xp.split(log_H, cuts)
        Hex = xp.exp(xp.maximum(log_Hex - log_Hex.max(axis=0), -25))
        Hex *= 1 / Hex.sum(axis=0)  # so that Hphi carries the level
        Hphi, Hn = xp.exp(log_Hphi.clip(-25, 15)), xp.exp(log_Hn.clip(-20, 20))
        Wphi, Wn = D * envelopes, Dn * noises
        factors = dict(Wex=Wex, Hex=Hex, Wphi=Wphi, Hphi=Hphi, D=D, Wn=Wn, Hn=Hn)
        return Estimate(factors, Wex @ Hex, Wphi @ Hphi, Wn @ Hn)

    state = first_state(weights, X, floor)
    log_H, D, Dn = answer(weights, 0, state), D * xp.ones_like(floor), floor + QUIETEST
    estimates = [estimate(log_H, D, Dn)]
    while f"exponents{(layer := len(estimates))}" in weights:
        for_H, for_D, for_Dn = update_ratios(X, estimates[-1])
        wish = xp.log(for_H)
        state = think(weights, layer, state + weights[f"read{layer}"] @ wish)
        update = along_time(weights[f"exponents{layer}"], wish)
        log_H += update + answer(weights, layer, state)
        D = D * for_D ** weights[f"D_exponent{layer}"]
        Dn = Dn * for_Dn ** weights[f"Dn_exponent{layer}"]
        estimates.append(estimate(log_H, D, Dn))
    return estimates


def update_ratios(X: Array, now: Estimate) -> tuple[Array, Array, Array]:
    """What the textbook update would multiply by: Hex, Hphi and Hn in one stack, then D and Dn."""
    xp = X.__array_namespace__()
    Wex, Wphi, Wn = (now.factors[name] for name in ("Wex", "Wphi", "Wn"))
    misfit = (X + QUIETEST) / (now.speech + now.noise + QUIETEST)

    def ratio(negative: Array, positive: Array) -> Array:
        return (negative + TINY) / (positive + TINY)

    for_H = [
        ratio(Wex.T @ (now.envelope * misfit), Wex.T @ now.envelope),
        ratio(Wphi.T @ (now.excitation * misfit), Wphi.T @ now.excitation),
        ratio(Wn.T @ misfit, Wn.sum(axis=0)[:, None]),
    ]
    for_D, for_Dn = (
        ratio((part * misfit).sum(axis=1, keepdims=True), part.sum(axis=1, keepdims=True))
        for part in (now.speech, now.noise)
    )
    return xp.concat(for_H), for_D, for_Dn
