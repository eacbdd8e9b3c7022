import numpy as np
import pandas as pd
import pytest

from dataset_audit.data import table as table_module
from tables import Case, findings, sound_table

RULE = "outliers"


def planted(column, values, **options):
    table = sound_table(**options).astype({column: float})
    table.loc[100 : 99 + len(values), column] = values
    return table


def faulty():
    return Case(planted("income", [1e18, np.inf, -np.inf]))


def sound():
    return Case(sound_table())


def test_separates_infinities_from_huge_values():
    rows = {finding.subject: [row.number for row in finding.rows] for finding in faulty().findings(RULE)}
    assert rows == {"infinite": [101, 102], "extreme": [100]}


@pytest.mark.parametrize(
    ("column", "values", "severity"),
    [("height", [1720, 1650, 1810], "warning"), ("score", [-1e6], "warning"), ("age", [250], "info")],
)
def test_grades_by_distance(column, values, severity):
    [finding] = findings(RULE, planted(column, values))
    assert (finding.severity, finding.rows_affected) == (severity, len(values))


def test_finds_a_value_that_the_sample_missed(monkeypatch):
    monkeypatch.setattr(table_module, "SAMPLE_ROWS", 2_000)
    [finding] = findings(RULE, planted("height", [1e9], rows=30_000))
    assert [row.number for row in finding.rows] == [100]


def test_an_infinite_target_is_an_error():
    assert [found.severity for found in findings(RULE, planted("label", [np.inf], task="regression"))] == ["error"]


def test_finds_an_impossible_date():
    days = list(pd.date_range("2020-01-01", periods=1200).strftime("%Y-%m-%d"))
    days[9] = "6200-01-10"
    [finding] = findings(RULE, sound_table().assign(day=days))
    assert (finding.severity, finding.rows[0].number) == ("warning", 9)
    assert "6200-01-10" in finding.message


def test_a_code_for_missing_is_no_outlier():
    assert findings(RULE, planted("height", [-9999] * 10)) == []


@pytest.mark.parametrize("rows", [60, 3000])
def test_long_tails_raise_no_warning(rows):
    rng = np.random.default_rng(rows)
    draws = (
        lambda: rng.lognormal(0, 2.5, rows),
        lambda: rng.pareto(1, rows),
        lambda: rng.standard_cauchy(rows),
        lambda: rng.zipf(1.8, rows),
        lambda: rng.lognormal(5, 2, rows) * (rng.random(rows) < 0.05),
    )
    table = pd.DataFrame({f"x{number}": draws[number % 5]() for number in range(60)})
    assert [finding.message for finding in findings(RULE, table) if finding.severity != "info"] == []
