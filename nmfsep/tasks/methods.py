"""The separation methods by name, each with the settings that did best on validation mixtures."""

from collections.abc import Callable
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any, NamedTuple

from nmfsep.engine import Free
from nmfsep.errors import InputError
from nmfsep.models.deep import DeepSettings, fit_deep
from nmfsep.models.deformation import fit_deformed
from nmfsep.models.dictionaries import fit_dictionaries
from nmfsep.models.mixture import Decomposition
from nmfsep.models.prior import PriorSettings, fit_prior
from nmfsep.models.settings import (
    PRESETS,
    DeformationSettings,
    MaskSettings,
    Settings,
    SourceFilterSettings,
)
from nmfsep.models.source_filter import fit_source_filter


class Method(NamedTuple):
    model: Callable[..., Decomposition]
    settings: MaskSettings


_DEFORMED = DeformationSettings(
    iterations=2, headroom=8, pitch_sparsity=0, coherence=0.03, per_phone=False, gain_span=4
)
_FIXED = SourceFilterSettings(
    headroom=6, adaptation=0.7, noise_boost=6, mask_floor=0.02, pitch_sparsity=0.03
)
_SEMI_SUPERVISED = Settings(
    iterations=2,
    noise_bases=16,
    noise_span=1.2,
    headroom=3,
    toll=0.3,
    toll_offset=2,
    adaptation=1,
    noise_boost=4,
    mask_exponent=0.5,
    mask_floor=0.02,
)
_SUPERVISED = Settings(
    noise_bases=4,
    toll=0.3,
    toll_offset=2,
    adaptation=0.7,
    noise_boost=2,
    mask_floor=0.05,
)


def _constrained(**changes: Any) -> Method:
    """The thesis's deformation: a gain for each band of each phone, from a random start."""
    settings = DeformationSettings(**asdict(_FIXED), random_start=0.5)
    return Method(fit_deformed, replace(settings, **changes))


METHODS = {
    "deep": Method(fit_deep, DeepSettings()),
    "deformed": Method(fit_deformed, _DEFORMED),
    "fixed": Method(fit_source_filter, _FIXED),
    "free": Method(partial(fit_source_filter, filters=Free), _FIXED),
    "semi-supervised": Method(fit_dictionaries, _SEMI_SUPERVISED),
    "supervised": Method(fit_dictionaries, _SUPERVISED),
    "smooth": _constrained(iterations=4, smoothness=1e-4),
    "small-gain": _constrained(iterations=4, smoothness=1e-6, small_gain=1e-4),
    "correlation": _constrained(iterations=2, toll=0.8, smoothness=1e-6, correlation=1e-12),
    "cosine": _constrained(iterations=2, toll=0.8, smoothness=1e-6, cosine=0.03),
    "decorrelation": _constrained(iterations=2, toll=0.8, smoothness=1e-6, decorrelation=1e-9),
    "reciprocity": _constrained(iterations=2, toll=0.8, smoothness=1e-6, reciprocity=0.3),
    "frozen-reciprocity": _constrained(
        iterations=2, toll=0.8, smoothness=1e-6, reciprocity=0.1, free_return=False
    ),
    "identity": _constrained(smoothness=1e-6, identity=1e-4),
    "reciprocity-identity": _constrained(smoothness=1e-6, reciprocity=1, identity=1e-5),
    "prior": Method(fit_prior, PriorSettings(**asdict(_FIXED))),
}
DEFAULT_METHOD = "deep"
MOST_VOICES = 20


def default_method(preset: str, changes: dict[str, Any], penalties: object = None) -> str:
    """Deep NMF, or the best hand-made model for options that only such a model has."""
    suits = preset == "fast" and penalties is None and set(changes) <= {*_names(DEFAULT_METHOD)}
    return DEFAULT_METHOD if suits else "deformed"


def choose(method: str, preset: str, changes: dict[str, Any], voices: int) -> Method:
    """A method with a preset's sizes, then the caller's own `changes`, for so many `voices`."""
    for kind, name, table in (("method", method, METHODS), ("preset", preset, PRESETS)):
        if name not in table:
            raise InputError(f"the {kind} must be one of {', '.join(table)}, not {name!r}")
    model, settings = METHODS[method]
    known = _names(method)
    if PRESETS[preset] and "window" not in known:
        raise InputError(f"{method} has the sizes that it was trained with, so it takes no preset")
    if unknown := [name for name in changes if name not in known]:
        raise InputError(f"{method} has no setting {unknown[0]!r}; it has {', '.join(known)}")
    sizes = {name: value for name, value in PRESETS[preset].items() if name in known}
    settings = replace(settings, **{**sizes, **changes})
    if getattr(settings, "identity", 0):
        if not 2 <= voices <= MOST_VOICES:
            raise InputError(f"identity needs from 2 to {MOST_VOICES} voices, not {voices}")
    elif voices != 1:
        raise InputError(f"{method} takes one voice, not {voices}: only identity takes several")
    return Method(model, settings)


def _names(method: str) -> list[str]:
    return [item.name for item in fields(METHODS[method].settings) if item.init]
