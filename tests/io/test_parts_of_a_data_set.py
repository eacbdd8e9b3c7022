"""Train, validation and test: as options, in a folder, on one command line, and in Python."""

from pathlib import Path

import datasets
import pandas as pd
import pytest

from dataset_audit import AuditError, audit, fix, prepare, split
from tables import findings, sound_table, visits

TABLE = sound_table(1000)
PARTS = TABLE[:600], TABLE[600:850], TABLE[850:]


def saved(*names, parts=PARTS):
    for name, rows in zip(names, parts, strict=False):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        rows.to_csv(name, index=False)


def sizes(run):
    return [(each["name"], each["rows"]) for each in run.json["datasets"]]


LAYOUTS = [
    ("d/train.csv", "d/test.csv", "d/dev.csv"),
    ("d/data/train-00000-of-00001.csv", "d/data/test-00000-of-00001.csv", "d/data/validation-00000-of-00001.csv"),
    ("d/Training/a.csv", "d/Testing/b.csv", "d/val/c.csv"),
    ("d/split=train/a.csv", "d/split=test/a.csv", "d/split=valid/a.csv"),
    ("d/churnTrain.csv", "d/churnTest.csv", "d/churnValid.csv"),
]


@pytest.mark.parametrize("names", LAYOUTS)
@pytest.mark.parametrize("given", ["folder", "glob", "files"])
def test_names_say_which_part_a_file_is(names, given, cli):
    saved(*names)
    words = {"folder": ["d"], "glob": ["d/**/*.csv"], "files": names[::-1]}[given]
    run = cli(*words, "--select", "schema-mismatch,unseen-category", "--format", "json")
    assert sizes(run) == [("train", 600), ("test", 250), ("valid", 150)]
    assert (run.json["findings"], len(run.json["datasets"][0]["columns"])) == ([], 8)


def test_other_files_beside_the_parts_are_named_and_left_out(cli):
    saved("d/train.csv", "d/test.csv", "d/sample_submission.csv")
    assert "valid nor test: sample_submission.csv" in cli("d", "--select", "duplicates").out


@pytest.mark.parametrize(
    "names",
    [("d/restraint.csv", "d/contest.csv"), ("d/env=test/a.csv", "d/env=dev/a.csv"), ("d/train-1.csv", "d/train-2.csv")],
)
def test_other_folders_are_one_table(names, cli):
    saved(*names)
    assert sizes(cli("d", "--select", "duplicates", "--format", "json")) == [("train", 850)]


def test_shards_and_several_data_sets_on_one_command_line(cli):
    names = [
        "a/train-00000-of-00002.csv",
        "a/train-00001-of-00002.csv",
        "a/test-00000-of-00001.csv",
        "b/train.csv",
        "b/test.csv",
    ]
    saved(*names, parts=PARTS * 2)
    run = cli(*names, "--select", "duplicates", "--format", "json")
    assert sizes(run) == [("train", 850), ("test", 150), ("train", 600), ("test", 250)]


def test_what_is_ambiguous_is_refused():
    saved("d/en/train.csv", "d/en/test.csv", "d/fr/train.csv")
    with pytest.raises(AuditError, match="several data sets"):
        audit("d")
    with pytest.raises(AuditError, match="holds a test part already"):
        audit("d/en", TABLE)


def test_a_split_column_still_reads_the_folder_whole():
    saved(*LAYOUTS[3])
    assert [each.rows for each in audit("d", split_column="split", select="duplicates").datasets] == [600, 250, 150]


@pytest.mark.parametrize("change", [0, 20])
def test_copies_between_valid_and_test_are_found_and_leave_valid(change):
    train, test, valid = PARTS
    valid = pd.concat([valid, test.head(40).assign(income=test["income"] + change)])
    (finding,) = findings("train-test-overlap", train, test, valid=valid)
    assert (finding.subject, finding.severity, finding.rows_affected) == ("valid", "warning", pytest.approx(40, abs=3))
    assert [len(each) for each in prepare(train, test, valid=valid)] == [600, pytest.approx(150, abs=2), 250]


def test_sources_between_valid_and_test_are_found_and_leave_valid():
    table = visits(120)
    train, held = table[table["patient"] < 180], table[table["patient"] >= 180]
    is_test = (held["patient"] >= 200) | ((held["patient"] >= 195) & (held.index % 2 == 0))
    (finding,) = findings("source-leakage", train, held[is_test], valid=held[~is_test], group="patient")
    assert (finding.subject, finding.rows_affected) == ("valid", (is_test & (held["patient"] < 200)).sum())
    _, valid, test = prepare(train, held[is_test], valid=held[~is_test], group="patient")
    assert (set(valid["patient"]) & set(test["patient"]), len(test)) == (set(), is_test.sum())


@pytest.mark.parametrize("words", [["d"], ["d/train.csv", "d/test.csv", "d/dev.csv"]])
def test_every_printed_command_runs_on_all_parts(words, cli, shell):
    saved(*LAYOUTS[0], parts=[each.assign(billed=each["label"]) for each in (TABLE[:650], *PARTS[1:])])
    run = cli(*words, "--format", "json")
    commands = [each["command"] for finding in run.json["findings"] for each in finding["remedies"] if each["command"]]
    for command in dict.fromkeys(command for command in commands if command.startswith("audit fix")):
        assert shell(command).status == 0
    assert [len(pd.read_csv(path).columns) for path in Path().glob("*fixed.csv")] == [8, 8, 8]
    assert shell(run.json["tables"][0]["prepare"]["command"]).status == 0
    assert sizes(cli("ready", "--format", "json")) == [("train", 600), ("test", 250), ("valid", 150)]
    assert cli("split", *words, "--out", "again").status == 0
    assert len(pd.read_csv("again/valid.csv")) == pytest.approx(150, abs=5)


def test_flagged_rows_name_their_file():
    saved(*LAYOUTS[0], parts=(TABLE[:600], TABLE[600:850], pd.concat([TABLE[850:], TABLE[:30]])))
    (finding,) = audit("d", select="train-test-overlap", examples=1).findings
    assert (finding.rows[0].file, finding.rows[0].number) == (str(Path("d/dev.csv")), 152)
    assert str(TABLE["income"][0]) in finding.examples.rows[0]


def test_a_hugging_face_dataset_keeps_its_selection_of_rows():
    whole = datasets.Dataset.from_pandas(TABLE).shuffle(seed=0)
    parts = datasets.DatasetDict(
        train=whole.select(range(700)), validation=whole.select(range(650, 850)), test=whole.select(range(850, 1000))
    )
    report = audit(parts, select="train-test-overlap")
    assert [(each.dataset, each.rows_affected) for each in report.findings] == [("valid", 50)]
    assert [len(each) for each in prepare(parts)] == [650, 200, 150]
    assert list(fix(parts["test"])["income"]) == list(parts["test"]["income"])
    assert len(split(whole)) == 2


def test_two_test_files_beside_one_train_are_not_audited_apart(cli):
    saved(*(names := ["train.csv", "test_a.csv", "test_b.csv"]))
    assert "named as one part" in cli(*names).err


def test_init_pairs_files_too(cli):
    saved("train.csv", "test.csv")
    assert 'test = "test.csv"' in cli("init", "train.csv", "test.csv").out


@pytest.mark.parametrize("words", [("fix", "--out"), ("split", "--out"), ("check", "--html")])
def test_a_url_is_no_output(words, cli):
    saved("train.csv")
    run = cli(words[0], "train.csv", words[1], "s3://lake/out.csv")
    assert (run.status, "local files" in run.err, Path("s3:").exists()) == (2, True, False)
