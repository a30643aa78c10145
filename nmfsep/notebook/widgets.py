"""Widgets that work both with a kernel and on the static site."""

import itertools
import math
import os
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

from nmfsep.errors import InputError
from nmfsep.notebook.controls import Control
from nmfsep.notebook.markup import Html, prose

BUILDING_SITE = "NMFSEP_BUILDING_SITE"  # the environment variable by which a kernel knows
MOST_FRAMES = 100  # each is computed at every build and stored in the site


def explore(
    function: Callable[..., object], /, **widgets: Control | Iterable[Any] | bool
) -> Html | ipywidgets.VBox:
    """Let the reader choose the arguments of `function` and see what it returns.

    Each keyword is an argument, given as a `Control`, as its values, or as the starting state of a
    checkbox. `function` returns a captioned figure, players, a table or text, or a tuple of those.
    With a kernel it runs at each change. For the site it runs once for every combination.

    Examples
    --------
    >>> def tone(pitch):
    ...     return listen({f"{pitch} Hz": np.sin(2 * np.pi * pitch * np.arange(8000) / 16000)})
    >>> explore(tone, pitch=Control([220, 330, 440], label="Pitch (Hz)", default=440))
    """
    if not widgets:
        raise InputError("explore needs at least one argument to vary")
    controls = {name: _control(values) for name, values in widgets.items()}

    def frame(positions: Iterable[int]) -> str:
        chosen = zip(controls.items(), positions, strict=True)
        figures = set(plt.get_fignums())
        result = function(**{name: control.values[i] for (name, control), i in chosen})
        if set(plt.get_fignums()) - figures:
            raise InputError("the explored function left a figure open: return caption(...)")
        return _markup(result)

    return (_precomputed if os.environ.get(BUILDING_SITE) else _live)(frame, controls)


def _live(frame: Callable[[Iterable[int]], str], controls: dict[str, Control]) -> ipywidgets.VBox:
    inputs = {name: control.widget(_label(name, control)) for name, control in controls.items()}
    output = ipywidgets.interactive_output(
        lambda **positions: display(Html(frame(positions.values()))), inputs
    )
    return ipywidgets.VBox([*inputs.values(), output])


def _precomputed(frame: Callable[[Iterable[int]], str], controls: dict[str, Control]) -> Html:
    """The markup that book/_static/explore.js brings to life."""
    sizes = [len(control.values) for control in controls.values()]
    if math.prod(sizes) > MOST_FRAMES:
        raise InputError(
            f"{math.prod(sizes)} combinations are too many: the limit is {MOST_FRAMES}"
        )
    frames = {positions: frame(positions) for positions in itertools.product(*map(range, sizes))}
    # The prefix keeps an argument called "elements", say, from hiding the form's own property.
    fields = "".join(
        control.markup(_label(name, control), f"choose-{name}")
        for name, control in controls.items()
    )
    first = frames[tuple(control.start for control in controls.values())]
    templates = "".join(
        f'<template data-choice="{",".join(map(str, positions))}">{markup}</template>'
        for positions, markup in frames.items()
    )
    return Html(
        f'<div class="explore"><form autocomplete="off">{fields}</form>'
        f'<div class="explore-frame">{first}</div>{templates}</div>'
    )


def _control(values: Control | Iterable[Any] | bool) -> Control:
    if isinstance(values, bool):
        return Control([False, True], default=values)
    return values if isinstance(values, Control) else Control(values)


def _label(name: str, control: Control) -> str:
    return control.label or name.replace("_", " ")


def _markup(result: object) -> str:
    if isinstance(result, tuple | list):
        return "".join(map(_markup, result))
    if isinstance(result, str):
        return f"<p>{prose(result)}</p>"
    if isinstance(result, pd.DataFrame):
        return f'<div style="overflow-x:auto">{result.to_html(border=0)}</div>'
    if hasattr(result, "_repr_html_") and (markup := result._repr_html_()):
        return markup
    raise InputError(
        "the explored function must return a captioned figure, players, a table or text, "
        f"not {type(result).__name__}"
    )
