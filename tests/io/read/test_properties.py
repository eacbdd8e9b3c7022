import csv
import datetime as dt
import gzip
import io
import random
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_audit.errors import AuditError
from dataset_audit.io.read import parts
from dataset_audit.io.types.dates import parse_dates
from dataset_audit.io.types.numbers import ThousandsSeparators, cast_numbers, parse_numbers
from dataset_audit.io.types.survey import NUMBERS, Kind
from loaded import column, load

fuzz = settings(max_examples=150, deadline=None, derandomize=True, database=None)
PHRASES = ["plain", "a, b", "c; d", 'say "hi"', "two\nlines", "Côte d'Or", "x|y", "tab\there", '"', "東京"]
DATE_FORMS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y", "%Y/%m/%d", "%Y-%m-%dT%H:%M:%SZ"]


def random_column(rng, rows, decimal_comma):
    """The values, and how they are typed. The first value resolves the format of the others."""
    kind = rng.choice(["amount", "count", "date", "code", "phrase"])
    if kind == "amount":
        values = [12.25, *(round(rng.gauss(0, 5000), 2) for _ in range(rows - 1))]
        form = rng.choice(["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} €", "{:.2f}%"])
        marks = str.maketrans(".,", ",." if decimal_comma else ".,")
        return values, [form.format(value).translate(marks) for value in values]
    if kind == "date":
        start = dt.datetime(2024, 1, 31, tzinfo=dt.UTC)
        days = [start, *(start + dt.timedelta(rng.randrange(900)) for _ in range(rows - 1))]
        form = rng.choice(DATE_FORMS)
        return [day.timestamp() for day in days], [day.strftime(form) for day in days]
    if kind == "count":
        values = [rng.randrange(-50, 900) for _ in range(rows)]
    else:
        values = [f"{rng.randrange(900):05d}" if kind == "code" else rng.choice(PHRASES) for _ in range(rows)]
    return values, list(map(str, values))


@pytest.mark.parametrize("seed", range(150))
def test_a_random_table_in_a_random_dialect_reads_back(seed, monkeypatch):
    rng = random.Random(seed)
    rows, delimiter, end = rng.randrange(3, 40), rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
    decimal_comma = rng.random() < 0.4
    values, typed = {"n": list(range(rows))}, {"n": list(map(str, range(rows)))}
    for name in rng.sample(["size", "Unit price", "größe", "a,b", "when", "kind"], rng.randrange(1, 6)):
        values[name], typed[name] = random_column(rng, rows, decimal_comma)
        for row in rng.sample(range(1, rows), rows // 8):
            values[name][row], typed[name][row] = None, rng.choice(["", "NA", "NULL"])

    spare = [""] * rng.choice([0, 0, 2])
    lines = [*rng.choice([[], [], [["Monthly export"], []], [[f"sep={delimiter}"]]]), [*typed, *spare]]
    numbers = []
    for row in zip(*typed.values(), strict=True):
        lines += rng.choice([[]] * 10 + [[[]], [[""] * len(typed)]])
        lines.append([*row, *spare])
        numbers.append(len(lines))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = ""
    for line in lines:
        csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(line)
        text += out.getvalue().removesuffix("\r\n") + end
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    data = rng.choice([bytes, gzip.compress])(text.encode(encoding))

    monkeypatch.setattr(parts, "BATCH_ROWS", rng.choice([3, 11, 100_000]))
    loaded = load(data, encoding="utf-16" if encoding == "utf-16" else None)
    assert (loaded.values, loaded.rows, loaded.malformed) == (values, numbers, {})


def pieces(*choices, most):
    return st.lists(st.sampled_from(choices), max_size=most).map("".join)


NUMBER_LIKE = pieces(*"0123456789.,.,-+e$% ()'", "000", "123", "\u2212", "inf", "nan", "NA", most=6)
DATE_LIKE = pieces(*"0123-/.: TZ+", "12", "31", "2024", "0000", "2024-01-31", "Jan", "pm", "1/2/", most=9)
PUNCTUATED = pieces(*',,;\t| ""\\\n\n\r#a1', "1.5", "name", "sep=", "\r\n", "é", "{", most=40)


@settings(fuzz, max_examples=400)
@given(PUNCTUATED)
def test_any_text_is_read_or_refused_whatever_the_batch_size(text):
    with suppress(AuditError):
        whole = load(text.encode())
        with patch.object(parts, "BATCH_ROWS", 1):
            batched = load(text.encode())
        assert (batched.values, batched.rows, batched.malformed) == (whole.values, whole.rows, whole.malformed)


@fuzz
@given(
    st.sampled_from([b"", b"PAR1\x15", b"PK\x03\x04", b"\x1f\x8b", b"ARROW1\0", b"\xd0\xcf\x11\xe0", b'[{"']),
    st.binary(),
)
def test_any_bytes_are_read_or_refused_in_one_line(start, rest):
    try:
        outcome = str(load(start + rest).rows)
    except AuditError as error:
        outcome = str(error)
    assert "\n" not in outcome


@settings(fuzz, max_examples=80)
@given(st.lists(NUMBER_LIKE | DATE_LIKE, min_size=1, max_size=6))
def test_a_cell_is_read_alike_alone_and_among_others(cells):
    whole = column(cells)
    with patch.object(parts, "BATCH_ROWS", 1):
        batched = column(cells)
    assert (batched.types, batched.values) == (whole.types, whole.values)
    assert batched.survey["x"].kinds == whole.survey["x"].kinds


@fuzz
@given(st.lists(NUMBER_LIKE | DATE_LIKE | st.text(), min_size=1, max_size=30))
def test_a_text_has_a_value_just_if_it_has_a_kind(texts):
    values, kinds = parse_numbers(pa.array(texts), ThousandsSeparators())
    assert (np.isin(kinds, NUMBERS) == ~np.isnan(values)).all()
    seconds, kinds = parse_dates(pa.array(texts), day_first=True)
    assert ((kinds > 0) & (kinds != Kind.MONTH_FIRST) == ~np.isnan(seconds)).all()


@fuzz
@given(st.lists(NUMBER_LIKE, min_size=1, max_size=3))
def test_a_cast_number_has_at_most_one_kind(texts):
    if parsed := cast_numbers(pa.array(texts), ThousandsSeparators()):
        assert np.max(sum(parsed[1].values())) <= 1


@fuzz
@given(st.integers(-(10**12), 10**12), st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]))
def test_any_amount_reads_back(cents, marks):
    text = f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert parse_numbers(pa.array([text]), ThousandsSeparators())[0][0] == cents / 100


@fuzz
@given(
    st.datetimes(dt.datetime(1000, 1, 1), timezones=st.just(dt.UTC)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%Y.%m.%d %H:%M:%S%z", "%A, %d %B %Y %H.%M.%S"]),
)
def test_any_time_reads_back(time, form):
    assert parse_dates(pa.array([time.strftime(form)]), day_first=True)[0][0] == time.replace(microsecond=0).timestamp()
