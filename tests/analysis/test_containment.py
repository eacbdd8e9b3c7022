"""Benchmarks inside training texts."""

from pathlib import Path

import pandas as pd
import pytest

from corpora import chat, questions
from dataset_audit import AuditError, audit, prepare, split
from tables import findings

RULE = "train-test-overlap"
EXAM = pd.DataFrame({"question": questions(200, 1), "answer": range(200)})


def training(planted, layout="chat"):
    prompts = questions(500, 2) + planted
    answers = questions(len(prompts), 3, 50)
    if layout == "chat":
        return pd.DataFrame({"messages": list(map(chat, prompts, answers, strict=True))})
    if layout == "page":
        return pd.DataFrame(
            {"text": [f"{answer * 9} {prompt} {answer}" for prompt, answer in zip(prompts, answers, strict=True)]}
        )
    return pd.DataFrame({"instruction": answers, "output": prompts})


@pytest.mark.parametrize("layout", ["chat", "page", "columns"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: f"Solve: {text} Think.",
        str.upper,
        lambda text: text.replace(" ", ",\n"),
        lambda text: f"other{text}",
    ],
)
def test_planted_questions_are_counted(layout, edit):
    report = audit(training([edit(text) for text in EXAM["question"][:30]], layout), EXAM)
    assert [(each.rule, each.rows_affected) for each in report.findings if each.severity != "info"] == [(RULE, 30)]
    assert [row.number for row in report.findings[0].rows] == list(range(20))


def test_a_template_or_half_a_question_is_no_copy():
    template = "Read the following question with care and then give only the final number as your answer. " * 2
    halves = [" ".join(text.split()[:10]) for text in EXAM["question"]]
    assert (
        findings(
            RULE, training([template + text for text in halves]), EXAM.assign(question=template + EXAM["question"])
        )
        == []
    )


def test_one_question_of_a_benchmark_is_enough():
    exam = pd.DataFrame({"question": questions(1000, 1)})
    assert [each.severity for each in findings(RULE, training(questions(1000, 1)[:1]), exam)] == ["warning"]


def test_texts_too_short_to_look_for_do_not_pass_in_silence():
    (finding,) = findings(RULE, training([]), pd.DataFrame({"question": questions(100, 1, 6)}))
    assert (finding.severity, "cannot tell" in finding.message) == ("warning", True)


def test_under_the_same_names_whole_copies_are_counted_once():
    test = pd.DataFrame({"text": EXAM["question"]})
    train = pd.concat([training(list(test["text"][:30]), "page"), test[30:50]])
    assert {each.subject: each.rows_affected for each in findings(RULE, train, test)} == {"contained": 30, "exact": 20}


def test_the_rows_leave_train_and_the_benchmark_stays_as_it_is(cli, shell):
    training(list(EXAM["question"][:30])).to_json("chats.jsonl", orient="records", lines=True)
    EXAM.to_json("exam.jsonl", orient="records", lines=True)
    run = cli("chats.jsonl", "--test", "exam.jsonl", "--format", "json")
    assert shell(run.json["findings"][0]["remedies"][0]["command"]).status == 0
    assert shell(run.json["tables"][0]["prepare"]["command"]).status == 0
    kept = "".join(Path("chats.jsonl").read_text().splitlines(keepends=True)[:500])
    assert Path("ready/train.jsonl").read_text() == Path("chats.fixed.jsonl").read_text() == kept
    assert Path("ready/test.jsonl").read_text() == Path("exam.jsonl").read_text()
    with pytest.raises(AuditError, match="benchmark"):
        split("chats.jsonl", "exam.jsonl")


def test_labelled_texts_beside_a_benchmark_get_a_validation_set():
    train = training(list(EXAM["question"][:30]), "page").assign(label=[0, 1] * 265)
    assert [len(each) for each in prepare(train, EXAM)] == [400, 100, 200]


def test_texts_that_differ_only_by_their_urls_are_copies():
    posts = questions(300, 1, 6)
    posts = [f"{text} https://t.example/{number}x" for number, text in enumerate(posts + posts[:60])]
    links = [f"see https://t.example/{number}" for number in range(40)]
    assert [each.rows_affected for each in findings("duplicate-rows", pd.DataFrame({"text": posts + links}))] == [60]
