import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from tests.reporting.studies import AREAS, by_area, fitted, made, monthly, panel, table_of, visible
from tests.small_counts import by_hand, expected, strata

MAPPED = {"areas": AREAS, "population": "population"}
STUDIES = {
    "areas": ("cases ~ bym2(id)", by_area(), MAPPED),
    "areas and years": ("cases ~ bym2(id) + rw1(year)", panel(), MAPPED),
    "strata": ("cases ~ C(year) + bym2(id)", panel(), MAPPED),
    "series": ("cases ~ its(month, at='2021-01')", monthly(level=15), {}),
    "trials": ("cases ~ iid(id)", by_area(), {"family": "binomial", "trials": "population"}),
}


def with_count(data, count):
    changed = data.assign(crude=0.0)
    changed.loc[12, "cases"] = count
    return changed.assign(crude=changed["cases"] / changed["population"])


@pytest.mark.parametrize("study", STUDIES)
def test_changing_a_3_to_a_7_changes_nothing(study):
    formula, data, options = STUDIES[study]
    three, seven = (made(fitted(formula, with_count(data, n), **options)) for n in (3, 7))
    assert three.html == seven.html
    assert three.estimates_table().equals(seven.estimates_table())


def test_changing_a_97_to_a_93_out_of_100_changes_nothing():
    data = by_area().assign(cases=np.arange(60, 80), n=100)
    options = {"areas": AREAS, "family": "binomial", "trials": "n"}
    tables = (data.replace({"cases": {72: count}}) for count in (97, 93))
    three, seven = (made(fitted("cases ~ bym2(id)", table, **options)) for table in tables)
    assert three.html == seven.html
    assert "1 cell with a count from 1 to 9, with or without the outcome," in three.privacy


def test_page_and_console_count_the_cells(tmp_path, capsys):
    data = with_count(by_area(), 3)
    data.loc[[0, 1], "cases"] = 9, 0
    fit = fitted("cases ~ bym2(id)", data, **MAPPED)
    page = se.report(fit, tmp_path / "safe.html").read_text("utf-8")
    assert "2 cells with a count from 1 to 9" in visible(page)
    assert "2 cells with a count from 1 to 9" in capsys.readouterr().out
    counts = np.array(table_of(page)["cases"]["values"])
    assert counts[[0, 1, 2, 12]].tolist() == [-1, 0, data["cases"][2], -1]

    public = made(fit, protect=None)
    assert public.fit is fit
    assert table_of(public.html)["cases"]["values"] == data["cases"].tolist()
    assert "declared public" in public.privacy


def test_unused_columns_stay_out():
    data = by_area().assign(clinician="Dr Secret", name="Private", code=987654321)
    fit = fitted("cases ~ bym2(id)", data, **MAPPED | {"areas": AREAS.assign(owner="Mr Hidden")})
    report = made(fit)
    for text in ("clinician", "Secret", "Private", "987654321", "Mr Hidden"):
        assert text not in report.html + report.estimates_table().to_csv()


def people(small, large=38):
    ill = np.concatenate([np.arange(40) < n for n in (small, 20, large)]).astype(int)
    ids = np.repeat(["a", "b", "c"], 40)
    return pd.DataFrame({"id": ids, "ill": ill, "age": np.arange(120.0), "x": ids == "b"})


def test_people_are_added_up_and_their_small_totals_protected():
    fits = [fitted("ill ~ x + iid(id)", people(n), family="bernoulli") for n in (3, 7)]
    three, seven = map(made, fits)
    assert fits[0].protected() is fits[0]
    assert three.html == seven.html
    assert table_of(three.html)["cases"]["values"] == [-1, 20, -1]
    counts = pd.DataFrame(
        {"id": list("abc"), "ill": ["1-9", 20, "31-39"], "x": [False, True, False]}
    )
    direct = fitted("ill ~ x + iid(id)", counts.assign(n=40), family="binomial", trials="n")
    np.testing.assert_array_equal(three.fit.rates()["mean"], direct.rates()["mean"])
    assert "age" not in three.fit.spec.data


def test_people_who_differ_are_refused_only_where_a_total_is_small():
    small, nearly_all, large = (
        fitted("ill ~ age + iid(id)", people(*n), family="bernoulli")
        for n in ((3, 30), (12, 38), (12, 30))
    )
    for fit in (small, nearly_all):
        with pytest.raises(se.InputError, match=r"1 to 9 for some id.*binomial.*protect=None"):
            made(fit)
    assert made(small, protect=None).fit is small
    assert made(large).fit is large


def test_no_person_is_listed():
    together = made(fitted("ill ~ 1", people(3), family="bernoulli"))
    assert "application/json" not in together.html
    assert len(together.estimates_table()) == 1


@pytest.mark.parametrize("way", ["recomputed", "by year", "stale", "by hand", "rounded"])
@pytest.mark.filterwarnings("ignore:Column 'expected' is rounded")
def test_expected_counts_do_not_carry_a_small_count_into_the_report(way, tmp_path):
    def page(count):
        if way == "stale":
            table = expected(strata(3))
            table.loc[0, "cases"] = count
        elif way in ("by hand", "rounded"):
            table = by_hand(strata(count)).round(2 if way == "rounded" else 15)
        else:
            table = expected(strata(count), by="year" if way == "by year" else None)
        fit = fitted("cases ~ bym2(id)", table, areas=AREAS, expected="expected")
        if count == 7:
            fit.save(tmp_path / "fit")
            fit = se.load(tmp_path / "fit")
        return made(fit).html

    three = page(3)
    assert three == page(7)
    assert "Expected counts were estimated from those ranges" in visible(three)
