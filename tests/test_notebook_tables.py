import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from nmfsep.errors import InputError
from nmfsep.notebook import score_table


@pytest.fixture
def results():
    """Ten speakers who differ widely, and a method that gains exactly 2 on every case."""
    rng = np.random.default_rng(0)
    speaker = np.repeat(np.arange(10), 20)
    sdr = 3 * rng.normal(size=10)[speaker] + rng.normal(size=200)
    cases = pd.DataFrame({"case": range(200), "speaker": speaker, "sdr": sdr})
    better = cases.assign(method="<nmf>", sdr=sdr + 2).sample(frac=1, random_state=0)
    return pd.concat([cases.assign(method="unprocessed"), better])


def width(table):
    return (table.high - table.low).loc["unprocessed", "sdr"]


def test_the_interval_agrees_with_the_standard_error(results):
    table = score_table(results, ["sdr"])
    sdr = results.query("method == 'unprocessed'").sdr
    assert table.mean.sdr.tolist() == pytest.approx([sdr.mean(), sdr.mean() + 2])
    assert width(table) == pytest.approx(2 * 1.96 * sdr.sem(), rel=0.1)
    assert table.cases.tolist() == [200, 200]


def test_the_seed_fixes_the_interval(results):
    first, again, other = (width(score_table(results, ["sdr"], seed=seed)) for seed in (0, 0, 1))
    assert first == again != other


def test_resampling_speakers_gives_the_interval_of_their_means(results):
    means = results.query("method == 'unprocessed'").groupby("speaker").sdr.mean()
    table = score_table(results, ["sdr"], group="speaker")
    assert width(table) == pytest.approx(2 * 1.96 * means.sem(ddof=0), rel=0.1)


def test_differences_are_paired_by_case(results):
    table = score_table(results, ["sdr"], against="unprocessed")
    assert [part.sdr.item() for part in (table.low, table.mean, table.high)] == pytest.approx(
        [2] * 3
    )


def test_the_table_escapes_rounds_and_marks_absent_scores(results):
    table = score_table(
        results.assign(sar=np.nan),
        {"sdr": "<SDR>", "sar": "SAR"},
        against="unprocessed",
        digits=1,
        caption="<b>",
    )
    page = BeautifulSoup(table._repr_html_(), "html.parser")
    assert [cell.text for cell in page.select("th")] == ["Method", "<SDR>", "SAR", "<nmf>"]
    assert [cell.text for cell in page.select("td")] == ["+2.0[+2.0, +2.0]", "\N{EN DASH}"]
    assert page.figcaption.text.startswith("<b>") and "over 200 cases" in page.figcaption.text


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda rows: rows.drop(columns="case"), {}, "no column 'case'"),
        (lambda rows: rows.iloc[:0], {}, "empty"),
        (lambda rows: pd.concat([rows, rows]), {}, "several rows"),
        (lambda rows: rows.assign(sdr=np.where(rows.case, 1, np.nan)), {}, "missing for some"),
        (lambda rows: rows.assign(sdr=np.inf), {}, "infinite"),
        (lambda rows: rows.iloc[1:], {"against": "unprocessed"}, "same cases"),
        (lambda rows: rows, {"against": "oracle"}, "need the method"),
        (lambda rows: rows.assign(speaker=0), {"group": "speaker"}, "more than one speaker"),
    ],
)
def test_mistakes_are_named(results, spoil, options, cause):
    with pytest.raises(InputError, match=cause):
        score_table(spoil(results), ["sdr"], **options)
