"""Which cells are null, and which name the same level or source, in each format and across formats."""

import pandas as pd
import pyarrow as pa
import pytest

from dataset_audit.config.settings import Settings
from dataset_audit.data.opening import open_dataset
from dataset_audit.scan import loading
from loaded import column, load

pytestmark = pytest.mark.usefixtures("any_batch_size")


def levels(train, test, folder, **options):
    """The distinct values of `x` in each table. A list is a frame's column, and a string a CSV file's."""

    def table(cells, name):
        if isinstance(cells, list):
            return pd.DataFrame({"x": cells * 2, "n": 1})
        (folder / name).write_text("x,n\n" + "".join(f"{cell},1\n" for cell in cells.split("|") * 2))
        return folder / name

    with open_dataset(table(train, "train.csv"), table(test, "test.csv"), Settings(**options)) as data:
        return [set(each.profiles["x"].counts) for each in data.tables]


@pytest.mark.parametrize("write", ["to_parquet", "to_feather", "to_json"])
def test_a_string_in_typed_data_is_not_null(write, tmp_path):
    frame = pd.DataFrame({"x": ["null", "NA", "nan", " ", None, "-"], "only": "N/A", "n": ["1.5", "NA"] * 3})
    getattr(frame, write)(tmp_path / "table", **({"orient": "records", "lines": True} if write == "to_json" else {}))
    values = load(tmp_path / "table", na_values=("-", "nan")).values
    assert values == {"x": ["null", "NA", *[None] * 4], "only": ["N/A"] * 6, "n": [1.5, None] * 3}


def test_text_follows_typed_data_only_in_the_words_that_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "HEAD_ROWS", 1)
    assert levels(["eins", None, "null"], "eins|NA|null", tmp_path) == [{"eins", "null"}] * 2
    assert levels("eins|NA|null", ["eins", None, "null"], tmp_path) == [{"eins", "null"}] * 2


def test_a_null_word_in_a_text_target_is_a_class_if_it_is_as_common_as_one():
    common = column(["null", "eins", "zwei"] * 9, target="x")
    assert (common.values["x"][0], "'null' is read as a class" in common.notes) == ("null", True)
    rare = column(["NA", *["yes", "no"] * 9], target="x")
    assert (rare.values["x"][0], "'NA' is read as a missing label" in rare.notes) == (None, True)
    assert load(b"label,n\n" + b"NA,1\nyes,NA\nno,2\n" * 9).values["label"][0] is None
    assert load(b"label,n\n" + b"NA,1\nyes,3\nno,2\n" * 9).values["label"][0] == "NA"


def test_labels_withheld_from_test_are_no_class(tmp_path):
    assert levels("yes|no", "NA|NA|NA", tmp_path, target="x") == [{"yes", "no"}, set()]


@pytest.mark.parametrize(
    "names", [["NA", "null", "None", "nan"], ["007"], ["1.10", "1.1"], ["1e3", "1000"], ["NaN"], ["+7"], ["$7"]]
)
def test_the_name_of_a_source_is_opaque(names, monkeypatch):
    monkeypatch.setattr(loading, "HEAD_ROWS", 5)
    assert column(["7"] * 1500 + names + [""], group=("x",)).values["x"][1499:] == ["7", *names, None]


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("7|8", "7.0||8.0"),
        ("7|8|A1", "7.0||8.0"),
        ([7, 8], "7|8|NA"),
        ([7.0, None, 8.0], "7| 8|007"),
        (["7.0", "8.0"], [7, 8]),
        ([pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")], "2024-01-31|2024-02-01"),
    ],
)
def test_one_source_is_one_in_any_notation(train, test, tmp_path):
    ours, theirs = levels(train, test, tmp_path, group=("x",))
    assert len(ours & theirs) == 2


def test_a_far_time_in_a_nested_value_is_read():
    far = pa.array([3 * 10**12, 0], pa.timestamp("s"))
    table = pa.table({"s": pa.StructArray.from_arrays([far], ["at"]), "l": pa.ListArray.from_arrays([0, 1, 2], far)})
    assert [len(set(values)) for values in load(table).values.values()] == [2, 2]
