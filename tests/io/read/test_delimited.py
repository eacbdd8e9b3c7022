import pickle
import random
import re

import pytest

from dataset_audit import audit
from dataset_audit.errors import AuditError
from dataset_audit.io.read import parts
from loaded import load

pytestmark = pytest.mark.usefixtures("any_batch_size")

CLEAN = "name,size,kind\nab,1.5,x\ncd,2.5,y\nef,3.5,x\ngh,4.5,y\n"
VALUES = {"name": ["ab", "cd", "ef", "gh"], "size": [1.5, 2.5, 3.5, 4.5], "kind": ["x", "y", "x", "y"]}
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Export, final\nMarch\n\n" + CLEAN,
    "padded title": "Export,,\n,,\n" + CLEAN,
    "comments": "# made by: a, b, c, d\n# on Monday\n" + CLEAN,
    "group names": "Details,Values,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("cd", "\n,,\n \n,\ncd") + ",,\n\n",
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing columns in the header alone": CLEAN.replace("\n", ",,\n", 1),
    "trailing delimiter in the rows alone": CLEAN.replace("x\n", "x,\n").replace("y\n", "y,\n"),
    "leading column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "spaces in the header": CLEAN.replace("size", " size "),
}


@pytest.mark.parametrize("name", SAVED)
def test_reads_like_the_clean_file(name):
    loaded = load(SAVED[name].encode())
    assert (loaded.values, loaded.malformed) == (VALUES, {})


def test_rows_are_numbered_as_in_a_spreadsheet():
    loaded = load(b'Title\n\na,b\n1,"two\nlines"\n\n2,x,extra\n3,y\n4,z\n5,z\nlast words')
    assert loaded.rows == [4, 7, 8, 9]
    assert loaded.malformed == {6: "2,x,extra", 10: "last words"}
    assert "1 title row" in loaded.notes


def test_cells_are_kept_as_typed_so_that_they_can_be_written_back(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(b"\xef\xbb\xbfa ;b\r\n 01 ;NA\r\n")
    table = load(path).input
    assert [row for cells in table.parts[0].read() for row in cells.table.to_pylist()] == [{"a": " 01 ", "b": "NA"}]
    storage = table.storage
    assert (storage.header, storage.byte_order_mark) == (("a ", "b"), True)
    assert (storage.dialect.delimiter, storage.dialect.line_end) == (";", "\r\n")


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('n,t\n1,"a, ""b""\r\nc"\n2,5" disk\n3,\n', ['a, "b"\r\nc', '5" disk', None]),
        ('n\tt\n1\t"Hi there\n2\tok\n3\t"Yes" she said\n4\tbye"\n', ['"Hi there', "ok", '"Yes" she said', 'bye"']),
        ('n,t\n1,"never closed\n2,ok\n3,"a, b"\n', ['"never closed', "ok", "a, b"]),
        ('n,t\n1,ok\n2,"never closed\n3,ok\n', ["ok", '"never closed', "ok"]),
        ('n, t\n1, "a, b"\n2, "c\nd"\n3, e\n', ["a, b", "c\nd", "e"]),
        ('n,t\n1,"say \\"hi\\", ok"\n2,"b"\n', ['say "hi", ok', "b"]),
        ('n,t\n1,"C:\\"\n2,"b"\n', ["C:\\", "b"]),
        ('"n" "t"\n1 "a b"\n2 "c"\n', ["a b", "c"]),
    ],
)
def test_quotes_never_swallow_rows(text, cells):
    loaded = load(text.encode())
    assert (loaded.values["t"], loaded.malformed) == (cells, {})


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(("opens", "closes"), [(0, 299), (10, 60), (250, 253), (260, 299)])
@pytest.mark.parametrize("columns", [(1, 1), (0, 2), (2, 0)])
def test_two_lone_quotes_swallow_no_rows(delimiter, opens, closes, columns):
    rows = [[f"town {row}", f"a disk of size {row}", f"kind {row % 7}"] for row in range(300)]
    rows[opens][columns[0]] = '"' + rows[opens][columns[0]]
    rows[closes][columns[1]] += '"'
    loaded = load("\n".join(map(delimiter.join, ["abc", *rows])).encode())
    assert [list(row) for row in zip(*loaded.values.values(), strict=True)] == rows


@pytest.mark.parametrize(
    "cell",
    ["Dear Al\nwell, yes\nno, never\nso, so\nbye, now", "x,y\n1,2\n3,4\n5,6", "tags\na,b\nc,d\ne,f", "Sum\n1,000"],
)
def test_a_cell_of_several_lines_is_one_cell(cell):
    assert load(f'n,t\n1,a\n2,"{cell}"\n3,b\n'.encode()).values["t"] == ["a", cell, "b"]


@pytest.mark.parametrize(("lines", "rows", "read_as"), [(1, 301, "one cell"), (5, 306, "a plain character")])
def test_lines_that_may_be_a_cell_or_rows_are_named(lines, rows, read_as, tmp_path):
    (path := tmp_path / "a.csv").write_text("n,t\n" + '1,"a\nb"\n' * 300 + '2,"x' + "\n3,y" * lines + '"\n')
    report = audit(path, select="malformed-rows")
    assert report.datasets[0].rows == rows
    assert re.search(rf"a.csv, row 302: [^:]* read as {read_as}", report.to_json())


@pytest.mark.parametrize(
    "text",
    [
        "id,sizekind\n1,5,x\n2,6,y\n3,7,x\n",
        "id\tsizekind\n1\t5\tx\n2\t6\ty\n3\t7\tx\n",
        "ab\tc\n0.5\t5\tx\n-0.7\t6\ty\n0.9\t7\tx\n",
        '"name""size","kind"\n"a",5,"x"\n"b",6,"y"\n"c",7,"x"\n',
        "sizekind\n1.5,x\n2.5,y\n3.5,x\n4.5,y\n",
    ],
)
def test_a_header_that_lost_a_delimiter_is_refused(text):
    with pytest.raises(AuditError, match="header"):
        load(text.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS"),
        (b"outs:\n- md5: 4d7a\n  size: 12345\n  path: data.csv\n", "DVC"),
        (b"../.git/annex/objects/Xk/2f/SHA256E-s12--4d7a.csv/SHA256E-s12--4d7a.csv", "git-annex"),
        (b"<!DOCTYPE html>\n<p>Sorry, not found</p>\n<p>Go back, please</p>\n", "HTML"),
        (b"<Error><Code>AccessDenied</Code>\n</Error>\n", "XML"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (pickle.dumps(["a,b"] * 9), "pickle"),
        (b"PAR1&\x00\x1c\x15\x04\x19\x00\x00PAR1", "binary"),
        (random.Random(0).randbytes(3000), "binary"),
        (b"model:\n  depth: 3\n  rate: 0.1\n", "no column's name"),
        (b"import os\ndef f():\n    a = 1\n    return a\n", "plain text"),
        (b"a, b\nc, d, e\nf, g\nh, i, j, k\nl, m, n, o, p\n", "not a table"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(data, cause):
    with pytest.raises(AuditError, match=cause):
        load(data)


def test_a_malformed_row_keeps_its_own_text():
    assert load(b'a,b\n1,x\n2,"y" z,w\n3,x\n4,x\n').malformed == {3: '2,"y" z,w'}


def test_a_repeated_header_is_no_data():
    loaded = load((CLEAN + CLEAN).encode())
    assert (loaded.values["size"], loaded.malformed) == (VALUES["size"] * 2, {6: "name,size,kind"})


def test_a_row_of_totals_is_no_data_unless_total_is_a_level():
    loaded = load((CLEAN + "Total,12,\n\n\n\nThe end\n").encode())
    assert (loaded.values, loaded.malformed) == (VALUES, {6: "Total,12,", 10: "The end"})
    assert load(b"sex,n\nF,1\nTotal,1\nM,2\nTotal,2\n").values["n"] == [1, 1, 2, 2]


def test_empty_cells_may_be_left_off_but_a_lost_cell_is_malformed():
    loaded = load(b"n,town,note\n1,Rome,\n2,Oslo,ok\n3,Bern,\n4,Riga\nLima,ok\n5\n6,Kyiv,\n")
    assert loaded.values["n"] == [1, 2, 3, 4, 6]
    assert loaded.malformed == {6: "Lima,ok", 7: "5"}


def test_a_value_under_no_header_is_not_lost():
    assert load(b"a,b,\n" + b"1,2,\n" * 300 + b"3,4,5\n").malformed == {302: "3,4,5"}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('"a","b"\n"1",5,6\n"2",7,8\n', ["row_id", "a", "b"]),
        ("a\tb\nTP53\t5\t6\nMYC\t7\t8\n", ["row_id", "a", "b"]),
        ("<TICKER>,<CLOSE>\nA,5\nB,7\n", ["<TICKER>", "<CLOSE>"]),
        (",a\n0,5.5\n1,7.5\n", ["Unnamed: 0", "a"]),
        ("a,a,a.1,a\n1,2,3,4\n", ["a", "a.2", "a.1", "a.3"]),
        ("0,1,label\n.5,.7,x\n.1,.2,y\n", ["0", "1", "label"]),
        ("land,2019,2020,2021\nDE,5,6,7\nFR,3,2,1\n", ["land", "2019", "2020", "2021"]),
        ("PAR1,PAR2\n1,2\n3,4\n", ["PAR1", "PAR2"]),
        ("#id,size\n1,2\n3,4\n", ["#id", "size"]),
        ("text,spam\nbuy now,spam\nhello,ham\ncheap,spam\n", ["text", "spam"]),
        ("price\n1,5\n2,5\n3\n", ["price"]),
        ("remark\nwell, fine\nno\nyes, yes, yes\nso so\n", ["remark"]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"]),
        ("a,b\n1,x;y;z\n2,u;v;w\n", ["a", "b"]),
    ],
)
def test_finds_the_names(text, names):
    loaded = load(text.encode())
    assert list(loaded.values) == names
    assert len(loaded.rows) == text.count("\n") - 1


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n6.2,2.9,virginica\n",
        "ham\tsee you at the station\nham\tcall me when you can\nham\tok then see you soon\n",
        "1,5;2,5\n3,5;4,5\n7,5;1,5\n",
        "a;1,5;x\nb;3,5;y\nc;7,5;z\n",
    ],
)
def test_notes_when_there_is_no_header(text):
    loaded = load(text.encode())
    assert loaded.rows == [1, 2, 3]
    assert loaded.input.columns[0] == "column_1"
    assert "no header row" in loaded.notes


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    data = "a,b\n1,x\n2,Côte\n".encode(encoding)
    assert load(data, encoding=encoding).values["b"] == ["x", "Côte"]
    with pytest.raises(AuditError, match=rf"line {3 if encoding == 'cp1252' else 1} .*--encoding"):
        load(data)


def test_a_bad_byte_is_placed_even_late_in_the_file(monkeypatch):
    monkeypatch.setattr(parts, "BATCH_ROWS", 50_000)
    with pytest.raises(AuditError, match="line 200,002 "):
        load(b"a,b\n" + b"1,x\n" * 200_000 + b"2,\xe9\n")


def test_the_delimiter_can_be_named():
    assert load(b"a:b\n1:2\n", delimiter=":").values == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "is empty"),
        (b"\n \n", {}, "is empty"),
        (b"a,b\n", {}, "no rows"),
        (b"\0\1\2", {}, "not a table"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, "--encoding"),
        (b"a,b\n1,2\n", {"encoding": "hex"}, "--encoding"),
        (b"a,b\n1,2\n", {"delimiter": "::"}, "--delimiter"),
        (b"a,b\n1,2\n", {"date_format": "dd/mm/yyyy"}, "--date-format"),
        (b"a,b\n1,2\n", {"date_format": "%Q"}, "--date-format"),
        (b"a,b\n1,2\n", {"types": {"a": "float"}}, "column type"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(AuditError, match=message):
        load(data, **options)


def test_limits(monkeypatch):
    monkeypatch.setattr(parts, "MAX_COLUMNS", 3)
    monkeypatch.setattr(parts, "MAX_ROW_BYTES", 1000)
    monkeypatch.setattr(parts, "BATCH_BYTES", 500)
    with pytest.raises(AuditError, match="4 columns; the limit is 3"):
        load(b"a,b,c,d\n1,2,3,4\n")
    with pytest.raises(AuditError, match="row 3 is longer than the limit"):
        load(b"a,b\n1,2\n3," + b"x" * 5000 + b"\n")
