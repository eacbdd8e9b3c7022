import numpy as np
import pytest

from corpora import CYRILLIC, marked, texts
from tables import Case, findings, halves

RULE = "text-quality"


def faulty():
    table = texts()
    table.loc[:39, "text"] = [None, "  ", "...", "[deleted]"] * 10
    return Case(table)


def sound():
    return Case(*halves(texts(900)))


def test_counts_empty_texts_exactly():
    (finding,) = faulty().findings(RULE)
    assert (finding.severity, finding.rows_affected) == ("warning", 40)
    assert [row.number for row in finding.rows] == list(range(20))


def test_an_optional_remark_may_be_missing():
    table = texts().assign(amount=np.random.default_rng(0).normal(size=600))
    table.loc[:300, "text"] = None
    assert not findings(RULE, table)


def test_quotes_only_the_shared_part_of_boilerplate():
    table = marked(texts(), lambda text: f"{text[:6]} was closed by our team and needs no further reply", share=0.4)
    (finding,) = findings(RULE, table)
    assert finding.message.endswith('such as "was closed by our team and needs no further reply".')
    assert finding.rows_affected == table["text"].str.contains("closed").sum()


def test_reports_what_a_cut_off_loses():
    table = texts(200, words=300)
    counts = table["text"].str.split().str.len()
    (finding,) = findings(RULE, table)
    assert finding.rows_affected == (counts > 256).sum()
    assert f"loses {(counts - 256).clip(0).sum() / counts.sum():.1%}".replace(".0%", "%") in finding.message
    assert finding.evidence[0].series["words"][2] == pytest.approx(counts.median(), abs=1)


def test_finds_a_test_set_in_another_language():
    (finding,) = findings(RULE, texts(), texts(200, alphabet=CYRILLIC))
    assert (finding.subject, finding.severity, finding.dataset) == ("vocabulary", "warning", "test")


def test_long_boilerplate_is_not_cut_in_the_middle_of_an_address():
    table = texts()
    notice = "this message was taken down by our moderators, who can be reached at any time by writing to"
    table.loc[:99, "text"] = f"{notice} zq.miller@clinic.example"
    (finding,) = findings(RULE, table)
    assert "moderators" in finding.message
    assert "zq" not in finding.message
