import re

import pandas as pd
import pytest

from spatialepi import DataWarning
from spatialepi.atlas.outcomes import NAME, split
from tests.atlas.tables import contents, make, outcomes
from tests.browser import browser, open_page  # noqa: F401

ODD = ["../../up", "=1+1", "<script>alert(1)</script> {{ 3*4 }}"]


def test_file_names_are_plain_and_distinct_on_any_system():
    labels = [
        *ODD,
        "A/B",
        "a b",
        "A B",
        "CON",
        "..",
        "C:\\x",
        "肺",
        "胃",
        "é",
        "e",
        "x" * 400,
        "x" * 401,
    ]
    with pytest.warns(DataWarning, match="differ only in case.*'A B', 'a b'"):
        names = [outcome.name for outcome in split(pd.DataFrame({"cause": labels}), "cause")[1]]
    assert len(set(names)) == len(labels)
    assert all(NAME.fullmatch(name) and len(name) < 64 for name in names)


def test_labels_that_read_alike_are_one_outcome():
    keys, found = split(pd.DataFrame({"cause": [1, "1", "1 ", "\u00e9", "e\u0301"]}), "cause")
    assert list(keys["cause"]) == ["1", "\u00e9"]
    assert [len(outcome.rows) for outcome in found] == [3, 2]


def test_spaces_within_a_label_are_all_alike():
    labels = ["Heart (I20)", "Heart\N{NO-BREAK SPACE}(I20)", "Heart  (I20)", "Heart\n(I20)"]
    assert list(split(pd.DataFrame({"cause": labels}), "cause")[0]["cause"]) == ["Heart (I20)"]


def test_respellings_with_codes_are_noted_but_different_numbers_are_not():
    labels = ["Heart (I20)", "heart (I20)", "C1.1", "C11", "1 2", "12"]
    with pytest.warns(DataWarning, match=r"stops: 'Heart \(I20\)', 'heart \(I20\)'\. They"):
        split(pd.DataFrame({"cause": labels}), "cause")


def test_labels_stay_text(tmp_path, jobs, open_page):  # noqa: F811
    atlas = make(outcomes(ODD, ["F"]), tmp_path, "cases ~ x", by="cause")
    assert {path.split("/")[0] for path in contents(tmp_path)} == {"atlas", "atlas-fits"}
    assert "'=1+1" in set(pd.read_csv(tmp_path / "atlas" / "estimates.csv")["cause"])
    opened = open_page(atlas.index)
    assert opened.page.locator("tbody th").all_inner_texts() == sorted(ODD)
    link = opened.page.locator("tbody a").nth(1).get_attribute("href")
    assert open_page(atlas.index.parent / link).page.inner_text("h1") == ODD[2]
    assert (opened.errors, opened.requests) == ([], [])


def test_the_index_is_searched_by_words_and_fits_a_phone(original, open_page):  # noqa: F811
    page = open_page(original.index, width=390).page
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.fill("input", "m STRO")
    assert page.locator("tbody tr:visible th").all_inner_texts() == ["stroke", "M"]


def test_rare_and_common_outcomes_share_one_unit(tmp_path, jobs, open_page):  # noqa: F811
    data = outcomes(["common", "rare"], ["F"])
    data["people"] = data["cause"].map({"common": 1_000, "rare": 100_000})
    atlas = make(data, tmp_path, "cases ~ 1", expected=None, population="people", protect=None)
    page = open_page(atlas.index).page
    assert "rate per 100,000 people" in page.inner_text("#outcomes")
    shown = [float(text.replace(",", "")) for text in page.locator("td.mean").all_inner_texts()]
    crude = 100_000 * (data["cases"] / data["people"]).groupby(data["cause"]).mean()
    assert (abs(shown / crude - 1) < 0.03).all()


def test_a_column_has_one_precision_even_beside_an_outcome_with_no_cases(tmp_path, jobs, open_page):  # noqa: F811
    data = outcomes(["common", "none", "rare"], ["F"])
    data["people"] = data["cause"].map({"common": 2_000, "none": 10**6, "rare": 300_000})
    data["cases"] *= data["cause"] != "none"
    atlas = make(data, tmp_path, "cases ~ 1", expected=None, population="people", protect=None)
    common, none, rare = open_page(atlas.index).page.locator("td.mean").all_inner_texts()
    assert re.fullmatch(r"\d{3}\.\d", common)
    assert re.fullmatch(r"\d\.\d", rare)
    assert none == "<0.1"
