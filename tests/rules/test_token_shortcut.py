import numpy as np
import pandas as pd
import pytest

from corpora import CYRILLIC, HAN, LATIN, marked, texts
from tables import Case, findings, halves

RULE = "token-shortcut"


def faulty():
    return Case(marked(texts(on_topic=0.05), lambda text: f"{text} Sent from the billing portal"))


def sound():
    return Case(*halves(texts(900)))


def inserted(phrase):
    return lambda text: text.replace(" ", f" {phrase} ", 1)


def test_names_a_footer_whole_and_once_with_what_it_costs():
    (finding,) = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert finding.message.startswith('The footer "sent from the billing portal" appears in')
    assert "label billing" in finding.message
    assert "same goes" not in finding.message
    assert finding.impact.apparent > finding.impact.corrected + 0.1
    assert finding.rows_affected == faulty().train["text"].str.contains("portal").sum()


@pytest.mark.parametrize(
    ("alphabet", "change", "told"),
    [
        (LATIN, lambda text: f"{text} xq7", 'footer "xq7"'),
        (LATIN, lambda text: f"(Newswire) - {text}", 'header "(newswire) -"'),
        (LATIN, inserted("<br/>"), 'markup "<br/>"'),
        (LATIN, inserted("our agent will reply within two days"), 'template "our agent will reply within two days"'),
        (CYRILLIC, lambda text: f"{text} Отправлено из приложения", 'footer "отправлено из приложения"'),
        (HAN, lambda text: f"{text}来自我的手机客户端", "来自我的手机客户端"),
    ],
)
def test_names_each_kind_of_artefact_in_any_script(alphabet, change, told):
    (finding,) = findings(RULE, marked(texts(alphabet=alphabet), change))
    assert finding.severity == "warning"
    assert told in finding.message


def test_finds_the_label_written_into_the_text():
    table = texts()
    table["text"] = [inserted(label)(text) for text, label in zip(table["text"], table["label"], strict=True)]
    (finding,) = findings(RULE, table)
    assert "3 classes hold the class's own name" in finding.message


def test_a_topic_word_is_no_warning_and_a_stop_word_no_finding():
    assert not findings(RULE, marked(texts(), inserted("invoice")))
    assert [found.severity for found in findings(RULE, marked(texts(), inserted("invoice"), share=1))] == ["info"]
    assert not findings(RULE, marked(texts(), inserted("the"), share=1))


def test_a_footer_on_every_class_is_no_shortcut():
    table = texts()
    assert not findings(RULE, table.assign(text=table["text"] + " Sent from the billing portal"))


def test_copies_of_one_text_are_never_quoted():
    table = texts()
    private = pd.DataFrame(
        {"text": ["My name is in this long and private complaint about a bill."], "label": "billing"}
    )
    assert not findings(RULE, pd.concat([table, *[private] * 200]))


@pytest.mark.parametrize("strong", ["train", "test"])
def test_finds_a_word_that_holds_in_one_split(strong):
    tables = dict(zip(["train", "test"], halves(texts(900)), strict=True))
    tables[strong] = marked(tables[strong], inserted("invoice"))
    (finding,) = findings(RULE, tables["train"], tables["test"])
    assert finding.message.startswith(f'In {strong}, "invoice"')


def test_finds_a_word_that_holds_in_some_sources_without_naming_them():
    table = texts(1200).assign(site=np.tile(["oslo", "lima", "pune", "kobe"], 300))
    assert not findings(RULE, marked(table, inserted("invoice")), group="site")
    some = table["site"].isin(["oslo", "lima"])
    (finding,) = findings(
        RULE, pd.concat([marked(table[some], inserted("invoice"), share=0.9), table[~some]]), group="site"
    )
    assert finding.columns == ("text", "site")
    assert "oslo" not in repr(finding)


def test_finds_a_footer_that_predicts_a_numeric_target():
    table = faulty().train
    table["label"] = (table["label"] == "billing") * 10 + np.random.default_rng(0).normal(size=len(table))
    (finding,) = findings(RULE, table)
    assert "billing portal" in finding.message


def test_finds_classes_that_were_cut_to_different_lengths():
    table = texts(words=60).query("label != 'returns'")
    (finding,) = findings(RULE, marked(table, lambda text: text[:200] + ".", share=1))
    assert (finding.subject, finding.severity) == ("length", "warning")


@pytest.mark.parametrize("padding", [90, 96])
def test_a_long_footer_is_not_cut_in_the_middle_of_an_address(padding):
    footer = f"{'sent from the portal ' * 5:.{padding}} zq.miller@clinic.example"
    (finding,) = findings(RULE, marked(texts(on_topic=0.05), lambda text: f"{text} {footer}"))
    assert "sent from the portal" in finding.message
    assert "zq" not in finding.message + str(finding.evidence)
