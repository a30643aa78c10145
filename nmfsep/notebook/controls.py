"""The values that a reader can choose between, as an ipywidget or as a native input."""

import html
import json
from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Real
from typing import Any

import ipywidgets
import numpy as np

from nmfsep.errors import InputError

MOST_RADIOS = 5  # more names than this go in a menu


class Control:
    """One argument of an explored function.

    Rising or falling numbers make a slider, and `[False, True]` a checkbox. Anything else makes
    radio buttons or a menu, as does a mapping from the names shown to the values passed.
    `default` is one of the values, or of the names of a mapping; without it the first is chosen.
    """

    def __init__(self, values: Iterable[Any], *, label: str = "", default: Any = None) -> None:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"a control needs a list of values, not {values!r}")
        keys = list(values)
        self.label = label
        self.values = list(values.values()) if isinstance(values, Mapping) else keys
        self.names = [_name(key) for key in keys]
        if len(keys) < 2 or len(set(self.names)) < len(keys):
            raise InputError(f"a control needs two or more distinct values, not {self.names}")
        if default is not None and _name(default) not in self.names:
            raise InputError(f"the default {default!r} is not among {self.names}")
        self.start = 0 if default is None else self.names.index(_name(default))
        self.kind = _kind(keys)
        if self.kind == "checkbox" and keys[0]:  # position 1 is always the ticked box
            self.values, self.names, self.start = (
                self.values[::-1],
                self.names[::-1],
                1 - self.start,
            )

    def widget(self, label: str) -> ipywidgets.ValueWidget:
        """An ipywidget whose value is the position of the choice."""
        shared: dict[str, Any] = {"description": label, "style": {"description_width": "initial"}}
        if self.kind == "checkbox":
            return ipywidgets.Checkbox(value=bool(self.start), **shared)
        shared |= {"options": [(name, i) for i, name in enumerate(self.names)], "value": self.start}
        if self.kind == "slider":
            return ipywidgets.SelectionSlider(
                continuous_update=False, layout={"width": "28em"}, **shared
            )
        return (ipywidgets.RadioButtons if self.kind == "radio" else ipywidgets.Dropdown)(**shared)

    def markup(self, label: str, name: str) -> str:
        """A form field called `name`, whose value is the position of the choice."""
        label, names = html.escape(label), [html.escape(text) for text in self.names]
        if self.kind == "checkbox":
            box = f'<input type="checkbox" name="{name}" value="1"{" checked" * self.start}>'
            return f"<label>{box} {label}</label>"
        if self.kind == "slider":
            return (
                f'<label>{label} <input type="range" name="{name}" max="{len(names) - 1}" '
                f'value="{self.start}" aria-label="{label}" aria-valuetext="{names[self.start]}" '
                f'data-names="{html.escape(json.dumps(self.names))}">'
                f'<span style="min-width:{max(map(len, self.names))}ch">'
                f"{names[self.start]}</span></label>"
            )
        if self.kind == "radio":
            buttons = "".join(
                f'<label><input type="radio" name="{name}" value="{i}"'
                f"{' checked' * (i == self.start)}> {text}</label>"
                for i, text in enumerate(names)
            )
            return f"<fieldset><legend>{label}</legend>{buttons}</fieldset>"
        options = "".join(
            f'<option value="{i}"{" selected" * (i == self.start)}>{text}</option>'
            for i, text in enumerate(names)
        )
        return f'<label>{label} <select name="{name}">{options}</select></label>'


def _name(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def _kind(keys: list[Any]) -> str:
    if all(isinstance(key, bool | np.bool_) for key in keys):
        return "checkbox"
    if all(isinstance(key, Real) for key in keys) and len({a < b for a, b in pairwise(keys)}) == 1:
        return "slider"
    return "radio" if len(keys) <= MOST_RADIOS else "menu"
