"""Outputs are stored as the input is, and nothing is lost."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from dataset_audit import AuditError, fix, split
from dataset_audit.io.read import parts
from dataset_audit.io.write import text
from tables import sound_table, timed

ODD_CELLS = ["007", "1.50", "NA", "", "a,b", 'say "hi"', "two\nlines", " é ", "=1+1"]


def rows_of(template, count=60):
    return [template.format(n=n, label=("no", "yes")[n % 2]) for n in range(count)]


TEXTS = {
    "plain.csv": ("id,x,label\n", rows_of("00{n},{n}.50,{label}\n")),
    "european.csv": ("\ufeffid;x;label\r\n", rows_of("{n};{n},5;{label}\r\n")),
    "from_r.csv": ('"","code","x","label"\n', [*rows_of('"{n}","0{n}",{n}.5,"{label}"\n'), '"61",NA,NA,"no"\n']),
    "padded.data": ("id, x, label\n", rows_of("{n}, {n}.5, {label}\n")),
    "quotes.csv": ("id,note,label\n", rows_of('{n},"a, ""b"" {n}",{label}\n')),
    "tabs.tsv": ("id\t x \tlabel\n", rows_of("{n}\t{n}.5\t{label}\n")),
    "headless.csv": ("", rows_of("{n},{n}.5,1\n")),
    "nested.jsonl": ("", rows_of('{{"id":{n}, "x": 1.0, "deep": {{"a": [{n}]}}, "label": "{label}"}}\n')),
}


@pytest.mark.parametrize("name", TEXTS)
def test_lines_are_written_as_they_were_typed(name, monkeypatch):
    monkeypatch.setattr(parts, "BATCH_ROWS", 17)
    header, rows = TEXTS[name]
    Path(name).write_bytes("".join([header, *rows]).encode())

    fix(name, out=f"fixed.{name}", drop_duplicates=True)
    texts = [path.read_bytes().decode() for path in split(name, out="out").files]

    assert Path(f"fixed.{name}").read_bytes() == Path(name).read_bytes()
    assert all(text.startswith(header) for text in texts)
    assert Counter(row for text in texts for row in text.removeprefix(header).splitlines(True)) == Counter(rows)


def test_encoding_and_compression_are_kept():
    text = "id,town,label\n" + "".join(rows_of("{n},Köln {n},{label}\n"))
    Path("in.csv.gz").write_bytes(gzip.compress(text.encode("cp1252")))

    outcome = split("in.csv.gz", out="out", encoding="cp1252")

    assert gzip.decompress(Path("out/test.csv.gz").read_bytes()).decode("cp1252").count("Köln") == 12
    assert "--encoding cp1252" in outcome.command


@pytest.mark.parametrize(
    "suffix", ["tsv", "csv.bz2", "csv.xz", "csv.zip", "csv.zst", "parquet", "feather", "jsonl", "xlsx"]
)
def test_the_name_of_the_output_chooses_its_format(suffix):
    table = sound_table(90).assign(odd=ODD_CELLS * 10)
    table.to_csv("in.csv", index=False)

    fix("in.csv", out=f"out.{suffix}", drop="plan")
    fix(f"out.{suffix}", out="back.csv", drop="region")

    back = pd.read_csv("back.csv", dtype={"odd": str}, keep_default_na=False)
    pd.testing.assert_frame_equal(back, table.drop(columns=["plan", "region"]))


def test_parquet_keeps_its_types():
    table = timed(sound_table(200)).astype({"region": "category", "age": "int16", "score": "float32"})
    table = table.assign(seen=table["seen"].dt.tz_localize("UTC"), flag=table["age"] > 40, tags=[["a"]] * 200)
    table.to_parquet("in.parquet")

    split("in.parquet", out="out")

    assert parquet.read_schema("out/test.parquet").types == parquet.read_schema("in.parquet").types


def test_text_gains_types_in_parquet():
    timed(sound_table(100)).to_csv("in.csv", index=False)
    fix("in.csv", out="out.parquet", drop="plan")
    schema = parquet.read_schema("out.parquet")
    assert [schema.field(name).type for name in ("age", "score", "seen")] == [
        pa.int64(),
        pa.float64(),
        pa.timestamp("us"),
    ]


def test_text_stays_text_in_a_workbook():
    cells = ["=1+1", "007", "<r><t>x</t></r>", "http://example.com"]
    fix(sound_table(40).assign(odd=cells * 10), out="out.xlsx", drop="plan")

    rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()

    assert [row[-1] for row in rows[1:5]] == cells
    assert isinstance(rows[1][0], float)


def test_json_lines_change_only_in_the_repaired_keys():
    records = [{"n": n, "deep": {"a": n}, "plan": "Plus" if n == 3 else "plus", "gone": 1} for n in range(30)]
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    fix("in.jsonl", out="out.jsonl", drop="gone", unify_spellings=True)

    written = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert written == [{"n": n, "deep": {"a": n}, "plan": "plus"} for n in range(30)]


def test_malformed_lines_are_set_aside_as_typed():
    header, rows = TEXTS["plain.csv"]
    Path("in.csv").write_text("".join([header, *rows[:30], "1,2,3,4,5\n", *rows[30:]]))

    split("in.csv", out="out")
    fix("in.csv", out="fixed.csv", drop="x")

    assert Path("out/malformed.txt").read_text() == Path("fixed.malformed.txt").read_text() == "1,2,3,4,5\n"


@pytest.mark.parametrize(
    "line",
    [
        "audit fix data/train.csv --out data/train.csv --force",
        "audit fix data/train.csv --test data/test.csv --out new.csv --test-out data/test.csv --force",
        "audit fix data/train.csv --out data/test.csv",
        "audit fix data --out data/fixed.csv",
        "audit split data/train.csv --out data --force",
        "audit split other.csv --out data",
        "audit compare data/train.csv --html data/train.csv",
    ],
)
def test_no_input_or_earlier_output_is_overwritten(line, shell):
    Path("data").mkdir()
    for name in ("data/train.csv", "data/test.csv", "other.csv"):
        sound_table(60).to_csv(name, index=False)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}

    assert shell(line).status == 2

    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.parametrize(
    ("mishap", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "full"), AuditError)]
)
@pytest.mark.parametrize("command", [split, fix])
def test_files_appear_whole_or_not_at_all(command, mishap, raised, monkeypatch):
    sound_table(200).to_csv("in.csv", index=False)
    monkeypatch.setattr(parts, "BATCH_ROWS", 20)
    write, turns = text.DelimitedWriter.write, iter(range(100))

    def fail_midway(writer, batch):
        if next(turns) == 3:
            raise mishap
        write(writer, batch)

    monkeypatch.setattr(text.DelimitedWriter, "write", fail_midway)
    with pytest.raises(raised):
        command("in.csv", out="out/new")

    assert [path for path in Path("out").rglob("*") if path.is_file()] == []
