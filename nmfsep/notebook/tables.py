"""Tables of mean scores that say how sure they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nmfsep.errors import InputError
from nmfsep.notebook.markup import figcaption, prose

RESAMPLES = 2000
CELL = "padding:0.3em 0.4em;border-bottom:1px solid #ccc;vertical-align:top"


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Means and the ends of their 95 % intervals, each as (methods, scores)."""

    mean: pd.DataFrame
    low: pd.DataFrame = field(repr=False)
    high: pd.DataFrame = field(repr=False)
    cases: pd.Series = field(repr=False)
    headings: Mapping[str, str] = field(repr=False)
    digits: Mapping[str, int] = field(repr=False)
    caption: str = field(repr=False)
    signed: bool = field(repr=False)

    def _repr_html_(self) -> str:
        corner = str(self.mean.index.name).capitalize()
        head = _heading(corner, "col", "left") + "".join(
            _heading(text, "col", "right") for text in self.headings.values()
        )
        rows = "".join(self._row(method) for method in self.mean.index)
        return (
            '<figure style="margin:0.5em 0">'
            '<div tabindex="0" role="group" aria-label="Table of scores" style="overflow-x:auto">'
            '<table style="margin:0;border-collapse:collapse;table-layout:auto;font-size:0.9em">'
            f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
            f"{figcaption(self.caption)}</figure>"
        )

    def _row(self, method: object) -> str:
        cells = [self._estimate(method, score) for score in self.headings]
        data = "".join(
            f'<td style="{CELL};text-align:right;white-space:nowrap">{cell}</td>' for cell in cells
        )
        return f"<tr>{_heading(method, 'row', 'left')}{data}</tr>"

    def _estimate(self, method: object, score: str) -> str:
        if np.isnan(self.mean.loc[method, score]):
            return "&ndash;"
        form = f"{'+' if self.signed else ''}z.{self.digits[score]}f"
        mean, low, high = (
            format(part.loc[method, score], form).replace("-", "&minus;")
            for part in (self.mean, self.low, self.high)
        )
        return f"{mean}<br><small>[{low}, {high}]</small>"


def score_table(
    results: pd.DataFrame,
    scores: Mapping[str, str] | Sequence[str],
    *,
    caption: str = "",
    method: str = "method",
    case: str = "case",
    group: str | None = None,
    against: object = None,
    digits: int | Mapping[str, int] = 2,
    seed: int = 0,
) -> ScoreTable:
    """Average each method's scores over the cases, with 95 % percentile bootstrap intervals.

    Parameters
    ----------
    results
        One row per case and method, which the columns `case` and `method` name. Methods keep
        their order. A score that is NaN in all of a method's rows is shown as a dash.
    scores
        The columns to average, or a mapping from them to their headings.
    group
        A column, such as the speaker, whose cases are resampled together as they are not
        independent.
    against
        A method whose scores are subtracted from the others', case by case.
    digits
        Decimals to show, for all scores or for each.
    """
    headings = dict(scores) if isinstance(scores, Mapping) else {name: name for name in scores}
    columns, unit = list(headings), group or case
    if missing := [name for name in (method, case, unit, *columns) if name not in results]:
        raise InputError(f"the results have no column {missing[0]!r}")
    if results.empty or results[[method, case, unit]].isna().to_numpy().any():
        raise InputError("the results are empty, or have a row with no method, case or group")
    if results.duplicated([case, method]).any():
        raise InputError(f"the results have several rows for the same {case} and {method}")

    methods = {
        name: rows.set_index(case, drop=False).sort_index()
        for name, rows in results.groupby(method, sort=False, observed=True)
    }
    values = {name: _scores(name, rows[columns]) for name, rows in methods.items()}
    if against is not None:
        values = _differences(values, against)
    estimates = [_bootstrap(values[name], methods[name][unit], seed) for name in values]
    index = pd.Index(list(values), name=method)
    mean, low, high = (pd.DataFrame(part, index, columns) for part in np.stack(estimates, axis=1))

    what = "Means" if against is None else f"Mean paired differences from “{against}”"
    how = f", resampling by {group}" if group else ""
    cases = pd.Series([len(rows) for rows in values.values()], index)
    counts = cases.iloc[0] if cases.nunique() == 1 else ", ".join(map(str, cases))
    what += f" over {counts} cases"
    return ScoreTable(
        mean,
        low,
        high,
        cases=cases,
        headings=headings,
        digits={
            name: digits if isinstance(digits, int) else digits.get(name, 2) for name in columns
        },
        caption=f"{caption} {what}, with 95 % bootstrap intervals{how}.".strip(),
        signed=against is not None,
    )


def _scores(method: object, scores: pd.DataFrame) -> pd.DataFrame:
    # Dropping the cases on which a method failed would flatter it.
    for name, column in scores.items():
        if not (np.isfinite(column).all() or column.isna().all()):
            raise InputError(f"{name} is infinite or missing for some cases of {method!r}")
    return scores


def _differences(values: dict[object, pd.DataFrame], against: object) -> dict[object, pd.DataFrame]:
    if against not in values or len(values) < 2:
        raise InputError(f"the results need the method {against!r} and another to compare with it")
    baseline = values[against]
    for name, scores in values.items():
        if not scores.index.equals(baseline.index):
            raise InputError(f"{name!r} and {against!r} were not scored on the same cases")
    return {name: scores - baseline for name, scores in values.items() if name != against}


def _bootstrap(scores: pd.DataFrame, units: pd.Series, seed: int) -> np.ndarray:
    """The mean and the two ends of its interval, as (3, scores), from redrawing whole units."""
    grouped = scores.groupby(units.to_numpy())
    sums, sizes = grouped.sum(min_count=1).to_numpy(), grouped.size().to_numpy()
    if len(sizes) < 2:
        raise InputError(f"an interval needs more than one {units.name}")
    draws = np.random.default_rng(seed).integers(len(sizes), size=(RESAMPLES, len(sizes)))
    means = sums[draws].sum(axis=1) / sizes[draws].sum(axis=1, keepdims=True)
    return np.vstack([scores.mean(), *np.percentile(means, [2.5, 97.5], axis=0)])


def _heading(text: object, scope: str, align: str) -> str:
    return f'<th scope="{scope}" style="{CELL};text-align:{align}">{prose(text)}</th>'
