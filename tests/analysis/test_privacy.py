"""No default report quotes a value by which someone could be found."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corpora import texts
from dataset_audit import AuditError, audit, fix, split
from dataset_audit.engine.catalog import discover
from dataset_audit.reporting import FORMATS
from tables import halves, sound_table, timed

RULE_TESTS = Path(__file__).parents[1] / "rules"
PRIVATE = re.compile(r"(?i)zq[a-z]*|PT-\d|person\d|4,?1\d\d,?\d{3},?\d{3}|Huntington|555.?01\d\d")


def shown(report):
    # The page's own script and styles are hashed, and a hash may spell anything.
    return re.sub(r"sha256-[\w+/=]+|\b[0-9a-f]{16,}\b", "", "".join(map(report.render, FORMATS)))


def spelt(number):
    return "Zq" + "".join("abcdefghij"[int(digit)] for digit in str(number))


def people(rows=900, each=5, seed=0):
    """Visits whose outcome follows the person, with people who come and go over time."""
    person = np.arange(rows) // each
    table = timed(sound_table(rows, seed))
    table["label"] = np.where(np.random.default_rng(seed).random(rows)[person] < 0.5, "yes", "no")
    return table.assign(
        a=[f"PT-{37 * p}" for p in person],
        b=[f"person{p}@clinic.example" for p in person],
        c=4_155_500_017 + 104_729 * person,
        full_name=[spelt(p) for p in person],
        d=[f"+1 (415) 555-01{p % 100:02}" for p in person],
    )


@pytest.mark.parametrize("each", [2, 5, 30, 150])
@pytest.mark.parametrize("options", [{}, {"exclude": ["a", "c"]}, {"group": "c"}, {"subgroup": "b"}])
def test_no_format_names_a_person(each, options):
    table = people(each=each)
    if each == 150:
        # Six short codes of many rows each are a category, unless their column is named for people.
        table = table.drop(columns="a").assign(patient=table["a"], a=0)
    table.loc[7, "b"] = table["b"][7].upper()
    table.loc[9, "c"] = 41 * 10**14
    table.loc[11, "region"] = "Huntington"
    report = audit(*halves(table), config=False, **options)
    assert report.findings
    assert PRIVATE.findall(shown(report)) == []


@pytest.mark.parametrize("rule", [rule.name for rule in discover()])
def test_no_rule_quotes_addresses_that_are_its_levels_or_classes(rule):
    case = runpy.run_path(RULE_TESTS / f"test_{rule.replace('-', '_')}.py")["faulty"]()
    frames = [frame for frame in (case.train, case.test) if isinstance(frame, pd.DataFrame)]
    for frame in frames:
        for name in frame.columns[[pd.api.types.is_string_dtype(frame[name]) for name in frame]]:
            frame[name] = frame[name].replace(r"(?i)^([a-z]+)$", r"\1@zq.example", regex=True)
    assert PRIVATE.findall(shown(case.report(rule))) == []


def test_a_level_needs_five_people_and_not_just_five_rows():
    table = people(each=10).assign(diagnosis=["Huntington"] * 10 + ["rare"] * 50 + ["flu"] * 840)
    for options in ({"group": "a"}, {"id": "a"}):
        named = table.rename(columns={"full_name": "patient"})
        report = audit(named, subgroup="diagnosis", select="subgroup-imbalance", config=False, **options)
        assert "rare (50 rows" in report.findings[0].message
        assert "Huntington" not in shown(report)


def test_a_source_that_the_audit_finds_is_not_named():
    table = people(1500, each=50)[["age", "score", "label", "full_name"]].rename(columns={"full_name": "who"})
    table["height"] = table.groupby("who").ngroup() * 7 % 30 + table["score"] / 100
    report = audit(*halves(table, 0.72), config=False)
    assert any("who" in finding.columns for finding in report.findings)
    assert PRIVATE.findall(shown(report)) == []


def test_a_footer_is_quoted_without_its_address():
    table = texts(600)
    column = next(name for name in table if name != "label")
    marked = table["label"] == table["label"][0]
    table.loc[marked, column] += " -- write to person1@clinic.example or call 415-555-0117 today"
    report = audit(table, select="token-shortcut", config=False)
    assert "write to [hidden] or call [hidden]" in report.findings[0].message
    assert PRIVATE.findall(shown(report)) == []


def test_the_summaries_of_split_and_fix_hide_a_rare_class():
    table = sound_table(300).assign(label=["Huntington", *["flu", "cold"] * 149, "flu"])
    for frame in (split(table)[0], fix(table, weights="class")):
        assert "flu" in frame.attrs["dataset_audit"]
        assert "Huntington" not in frame.attrs["dataset_audit"]


def test_ordinary_values_are_shown_and_examples_show_the_rest():
    table = people()[["c", "label", "region"]].assign(price=np.arange(900) * 150_000 + 12_000_000)
    spans = [
        {column.name: column.span for column in audit(table, config=False, examples=count).datasets[0].columns}
        for count in (0, 1)
    ]
    assert spans[0]["price"] == "12,000,000 to 146,850,000"
    assert (spans[0]["c"], spans[1]["c"][:13]) == ("180 values", "4,155,500,017")


@pytest.mark.parametrize(
    ("column", "spell", "options"),
    [
        ("doctor", spelt, {}),
        ("who", lambda person: f"Alice {spelt(person)}", {}),
        ("where", lambda person: f"{person + 1} {spelt(person)} Road", {}),
        ("remark", lambda person: f"called her about the result and left word with {spelt(person)}", {}),
        ("code", lambda person: f"PT-{person}", {}),
        ("patient", spelt, {"subgroup": "patient"}),
        ("patient", spelt, {"target": "patient"}),
    ],
)
def test_people_with_many_rows_each_are_not_named(column, spell, options):
    table = sound_table(960).assign(**{column: [spell(row // 16) for row in range(960)]})
    assert PRIVATE.findall(shown(audit(*halves(table), config=False, **options))) == []


def test_phone_numbers_are_no_range_whatever_else_their_column_holds():
    table = people()
    numbers = {
        "phone": [415.5, *table["c"][1:]],
        "x": table["c"].where(table.index % 3 == 0, 0),
        "tel_home": table["c"] % 10**7,
    }
    spans = [column.span for column in audit(pd.DataFrame(numbers), config=False).datasets[0].columns]
    assert all(span.endswith(" values") for span in spans), spans


def test_one_persons_texts_are_not_quoted():
    table = texts(600).assign(patient=np.arange(600) // 30)
    column = next(name for name in table if name not in ("label", "patient"))
    table.loc[:59, column] = "the patient has Huntington disease and nobody must ever know"
    report = audit(table, group="patient", select="text-quality", config=False)
    assert "stock phrases" in shown(report) or "boilerplate" in shown(report)
    assert "huntington" not in shown(report).lower()


def test_an_error_lists_no_class():
    with pytest.raises(AuditError) as raised:
        audit(sound_table(99).assign(label=["Huntington", *["flu", "cold"] * 49]), positive="zzz")
    assert "Huntington" not in str(raised.value)


def test_closed_categories_and_amounts_are_shown():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "country_name": rng.choice(["France", "Spain", "Peru"], 1500),
            "checking_account": rng.choice(["low", "mid", "high"], 1500),
            "age_band": rng.choice([f"{age}-{age + 4}" for age in range(0, 100, 5)], 1500),
            "revenue": rng.integers(2e7, 9e7, 1500),
            "calls_per_user": rng.integers(30, size=1500),
            "label": rng.choice(["SKU1001", "SKU1002"], 1500),
        }
    )
    report = audit(table, table.head(400).assign(**table.max()), select="feature-shift,label-shift", config=False)
    assert len(report.findings) == len(table.columns)
    assert "[hidden" not in report.to_json()
