import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient

from nmfsep.errors import InputError
from nmfsep.notebook import Control, explore
from nmfsep.notebook.widgets import BUILDING_SITE


@pytest.fixture
def built(monkeypatch):
    monkeypatch.setenv(BUILDING_SITE, "1")
    yield lambda *args, **widgets: BeautifulSoup(explore(*args, **widgets).source, "html.parser")
    plt.close("all")


def test_the_site_gets_every_combination_and_starts_at_the_defaults(built):
    page = built(
        lambda rank, beta, loud: f"{rank} {beta} {loud}",
        rank=Control([1, 2, 4], default=2),
        beta=Control({"KL": 1, "IS": 0}, default="IS"),
        loud=True,
    )
    frames = {frame["data-choice"]: frame.p.string for frame in page.select("template")}
    assert len(frames) == 12
    assert frames["2,0,0"] == "4 1 False"
    assert page.select_one(".explore-frame").text == "2 0 True"
    assert [field["value"] for field in page.select("[type=range], [checked]")] == ["1"] * 3


@pytest.mark.parametrize(
    ("values", "field", "widget"),
    [
        (np.linspace(0, 1, 4), "[type=range]", "SelectionSlider"),
        ([10, 0, -10], "[type=range]", "SelectionSlider"),
        ([2, 0, 1], "[type=radio]", "RadioButtons"),
        (["a", "b"], "[type=radio]", "RadioButtons"),
        (list("abcdef"), "select", "Dropdown"),
        ([True, False], "[type=checkbox][checked]", "Checkbox"),
    ],
)
def test_the_values_choose_the_kind_of_control(built, values, field, widget):
    page = built(lambda x: str(x), x=values)
    assert page.select(field)
    assert page.select_one(".explore-frame").text == str(values[0])
    assert type(Control(values).widget("x")).__name__ == widget


def test_labels_names_text_and_tables_are_escaped(built):
    page = built(lambda x: (x, pd.DataFrame({x: [x]})), x=Control(["<b>", '"><b>'], label="<b>"))
    assert page.legend.text == "<b>"
    assert page.select("table") and not page.select("b")


def test_an_exception_in_any_frame_reaches_the_build(built):
    with pytest.raises(ZeroDivisionError):
        built(lambda x: str(1 / x), x=[2, 1, 0])


@pytest.mark.parametrize(
    ("function", "widgets", "cause"),
    [
        (lambda x: None, {"x": [1, 2]}, "must return"),
        (lambda x: str(plt.plot([x])), {"x": [1, 2]}, "left a figure open"),
        (str, {"x": range(101)}, "too many"),
        (str, {"x": [1]}, "two or more"),
        (str, {"x": 3}, "list of values"),
        (str, {}, "at least one"),
    ],
)
def test_mistakes_are_named(built, function, widgets, cause):
    with pytest.raises(InputError, match=cause):
        built(function, **widgets)


def test_the_default_is_one_of_the_values():
    with pytest.raises(InputError, match="not among"):
        Control([1, 2], default=3)


def test_with_a_kernel_a_slider_recomputes_and_exceptions_show(monkeypatch):
    monkeypatch.delenv(BUILDING_SITE, raising=False)
    cells = [
        "from nmfsep.notebook import explore\n"
        "a, b = (explore(lambda x: str(1 / x), x=[4, 2, 0]) for _ in range(2))",
        "a.children[0].label = '2'",
        "b.children[0].label = '0'",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, kernel_name="python3", timeout=60, allow_errors=True).execute()
    (stored,) = notebook.metadata.widgets.values()
    (moved,), (failed,) = (
        model["state"]["outputs"]
        for model in stored["state"].values()
        if model["model_name"] == "OutputModel"
    )
    assert moved["data"]["text/html"] == "<p>0.5</p>"
    assert failed["ename"] == "ZeroDivisionError"


def test_only_the_notebook_package_loads_matplotlib():
    code = "import sys, nmfsep; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
