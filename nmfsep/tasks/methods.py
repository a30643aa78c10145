"""The separation methods by name, each with the settings that did best on validation mixtures."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple

from nmfsep.engine import Free
from nmfsep.errors import InputError
from nmfsep.models.dictionaries import fit_dictionaries
from nmfsep.models.mixture import Decomposition
from nmfsep.models.settings import PRESETS, Settings, SourceFilterSettings
from nmfsep.models.source_filter import equalised, fit_source_filter


class Method(NamedTuple):
    model: Callable[..., Decomposition]
    settings: Settings


_DEFORMED = SourceFilterSettings(iterations=2)
_FIXED = SourceFilterSettings(adaptation=0.7, noise_boost=6, mask_floor=0.02, pitch_sparsity=0.03)
_SEMI_SUPERVISED = Settings(
    iterations=2,
    noise_bases=16,
    noise_span=1.2,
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

METHODS = {
    "deformed": Method(partial(fit_source_filter, filters=equalised), _DEFORMED),
    "fixed": Method(fit_source_filter, _FIXED),
    "free": Method(partial(fit_source_filter, filters=Free), _FIXED),
    "semi-supervised": Method(fit_dictionaries, _SEMI_SUPERVISED),
    "supervised": Method(fit_dictionaries, _SUPERVISED),
}
DEFAULT_METHOD = "deformed"


def choose(method: str, preset: str, changes: dict[str, Any]) -> Method:
    """A method with a preset's sizes, then the caller's own `changes`."""
    for kind, name, table in (("method", method, METHODS), ("preset", preset, PRESETS)):
        if name not in table:
            raise InputError(f"the {kind} must be one of {', '.join(table)}, not {name!r}")
    model, settings = METHODS[method]
    known = [item.name for item in fields(settings)]
    if unknown := [name for name in changes if name not in known]:
        raise InputError(f"{method} has no setting {unknown[0]!r}; it has {', '.join(known)}")
    sizes = {name: value for name, value in PRESETS[preset].items() if name in known}
    return Method(model, replace(settings, **{**sizes, **changes}))
