import pandas as pd
import pytest

from corpora import chat, questions
from dataset_audit import audit, fix, prepare
from tables import Case, findings, sound_table

RULE = "chat-quality"


def chats(count=300):
    return [chat(*pair) for pair in zip(questions(count, 1), questions(count, 2), strict=True)]


def broken():
    rows = chats()
    for turns in rows[:10]:
        turns.pop()
    for turns in rows[10:15]:
        turns[-1]["content"] = " "
    for turns in rows[15:22]:
        turns[-1]["role"] = "asistant"
    rows += [[*turns[:-1], {"role": "assistant", "content": "No."}] for turns in rows[100:104]]
    return rows


def faulty():
    return Case(pd.DataFrame({"messages": broken()}))


def sound():
    return Case(pd.DataFrame({"messages": chats()}))


@pytest.mark.parametrize("form", ["frame", "jsonl", "parquet", "csv", "sharegpt"])
def test_each_fault_is_counted_in_any_format(form):
    table = faulty().train
    if form == "sharegpt":
        names = {"user": "human", "assistant": "gpt"}
        rows = [
            [{"from": names.get(turn["role"], turn["role"]), "value": turn["content"]} for turn in row]
            for row in broken()
        ]
        table = pd.DataFrame({"conversations": rows})
    elif form != "frame":
        write = {"jsonl": lambda path: table.to_json(path, orient="records", lines=True), "parquet": table.to_parquet}
        write.get(form, lambda path: table.to_csv(path, index=False))(table_path := f"chats.{form}")
        table = table_path
    found = {each.subject: each for each in findings(RULE, table)}
    assert {key: each.rows_affected for key, each in found.items()} == {"role": 7, "answer": 15, "conflict": 8}
    assert "'asistant'" in found["role"].message


def test_tools_parts_and_repeats_are_sound():
    rows = chats()
    rows[0][1]["content"] = [
        {"type": "text", "text": "What is this?"},
        {"type": "image_url", "image_url": {"url": "a.png"}},
    ]
    rows[1][2] = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "search"}}]}
    rows[2] += [{"role": "tool", "content": ""}, {"role": "assistant", "content": "Done."}]
    assert findings(RULE, pd.DataFrame({"messages": [*rows, rows[5]]})) == []


def test_prompts_alone_are_sound_in_a_test_set_or_beside_their_answers():
    prompts = pd.DataFrame({"messages": [turns[:-1] for turns in chats()]})
    assert findings(RULE, sound().train, prompts) == []
    assert findings(RULE, prompts.assign(chosen=questions(300, 3))) == []
    assert [each.rows_affected for each in findings(RULE, prompts)] == [300]


def test_roles_of_ones_own_can_be_declared():
    found = faulty().findings(RULE, rules={RULE: {"roles": "asistant, critic"}})
    assert {each.subject: each.rows_affected for each in found} == {"answer": 15, "conflict": 8}


def test_broken_chats_are_left_out():
    assert len(fix(faulty().train, drop_unusable=True)) == sum(map(len, prepare(faulty().train))) == 304 - 22


def test_a_set_of_chats_is_not_told_to_name_a_target():
    assert "--target" not in str(audit(sound().train, config=False))
    assert "--target" in str(audit(sound_table().drop(columns="label"), config=False))
