"""A split keeps every row, tells what it wrote, and leaves nothing of an earlier one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from dataset_audit import AuditError, LeakFreeSplit, fix, split
from tables import halves, sound_table, visits


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*"))


def test_a_forced_split_leaves_nothing_of_the_earlier_one_and_all_else(shell):
    sound_table(200).to_csv("in.csv", index=False)
    sound_table(200).to_parquet("in.parquet")
    shell("audit split in.parquet --folds 4 --out out")
    Path("out/fold-3/notes.txt").write_text("mine")

    assert "--force" in shell("audit split in.csv --out out").err
    shell("audit split in.csv --out out --force")
    assert files("out") == ["fold-3", "fold-3/notes.txt", "test.csv", "train.csv"]

    shell("audit split out/train.csv --test out/test.csv --folds 2 --out out")
    assert {"train.csv", "test.csv", "fold-2/test.csv"} <= set(files("out"))


def test_the_summary_counts_classes_that_only_test_had_and_rows_without_a_label():
    train, test = halves(sound_table(1000))
    test.loc[test.index[:100], "label"] = "new"
    train.loc[:49, "label"] = None

    parts = split(train, test)

    for part, line in zip(parts, parts[0].attrs["dataset_audit"].splitlines()[1:3], strict=True):
        share = (part["label"].dropna() == "new").mean()
        assert f"{len(part)} rows, {part['label'].isna().sum()} without a label" in line
        assert f"new {100 * share:.1f}".removesuffix(".0") in line


def test_fix_counts_the_held_out_rows_that_stay_in_the_file():
    table = sound_table(400).assign(part=["train"] * 300 + ["test"] * 100)
    assert "test    100 rows" in fix(table, split_column="part").attrs["dataset_audit"]


def test_a_found_source_called_na_stays_together(shell):
    table = visits(40, 20)
    table["patient"] = table["patient"].map(lambda number: "NA" if number == 100 else f"p{number}")
    table.to_csv("in.csv", index=False)
    shell("audit split in.csv --out out")
    train, test = (set(pd.read_csv(f"out/{part}.csv", keep_default_na=False)["patient"]) for part in ("train", "test"))
    assert "NA" in train ^ test


def test_rows_of_a_test_set_without_the_source_are_left_out():
    train, test = halves(visits())
    parts = split(train, test.drop(columns="patient"), group="patient")
    assert sum(map(len, parts)) == len(train)


@pytest.mark.parametrize("width", [20, 100_000])
@pytest.mark.parametrize("format", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_copies_stay_together(width, format):
    rng = np.random.default_rng(0)
    half = sparse.coo_array((rng.random(1000), (np.arange(1000) % 200, rng.integers(width, size=1000))), (200, width))
    folds = list(LeakFreeSplit(4).split(format(sparse.vstack([half, half])), np.arange(400) % 2))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(400))
    assert not any(set(train % 200) & set(test % 200) for train, test in folds)


def test_rows_of_nan_are_in_a_fold():
    matrix = np.random.default_rng(0).normal(size=(100, 3))
    matrix[[0, 50, 99]] = np.nan
    assert sorted(np.concatenate([test for _, test in LeakFreeSplit(4).split(matrix)])) == list(range(100))


def test_a_split_in_another_format_is_neither_kept_nor_deleted_in_silence(shell):
    sound_table(200).to_csv("in.csv", index=False)
    sound_table(200).to_parquet("in.parquet")
    shell("audit split in.csv --out out")
    assert shell("audit split in.parquet --out out --force").status == 2
    assert files("out") == ["test.csv", "train.csv"]


@pytest.mark.parametrize("change", [{"note": "Items:\n1,2,3\n4,5,6\nend,of,list"}, {"firm": "Total"}])
def test_odd_but_valid_rows_stay_rows(change, shell):
    table = sound_table(120).assign(firm="Acme", note="plain")[
        ["firm", "age", "note"] if "note" in change else ["firm", "age", "income"]
    ]
    table.loc[119, list(change)] = list(change.values())
    table.to_csv("in.csv", index=False)
    shell("audit fix in.csv --out out.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), table)


def test_an_index_of_consecutive_ids_reaches_every_format():
    table = sound_table(120).set_axis(pd.RangeIndex(1000, 1120, name="record"))
    table.to_parquet("in.parquet")
    fix("in.parquet", out="out.csv")
    fix("in.parquet", out="out.parquet", force=True)
    assert pd.read_csv("out.csv")["record"].tolist() == table.index.tolist()
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), table, check_index_type=False)


def test_positions_stay_a_level_of_a_larger_index():
    sound_table(120).set_index("plan", append=True).to_parquet("in.parquet")
    fix("in.parquet", out="out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), pd.read_parquet("in.parquet"))


@pytest.mark.parametrize("kind", [pa.timestamp("s"), pa.duration("s")])
def test_a_value_that_the_output_cannot_hold_is_a_clear_error(kind):
    table = pa.table(sound_table(60)).append_column("far", pa.array([2**62, 1] * 30, kind))
    with pytest.raises(AuditError, match="cannot be written"):
        fix(table, out="out.parquet" if kind == pa.timestamp("s") else "out.jsonl")
    assert files(".") == []
