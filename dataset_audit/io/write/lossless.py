"""Arrow types for text and for Python values, chosen only if every cell survives the round trip."""

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.io.arrow import CONVERSION_ERRORS, formatted, mask_of, matches, try_cast

# Programs write a point or a sign with an exponent; 1e5 is more likely a code.
_NUMBER = r"^-?(?:(?:0|[1-9]\d*)(?:[eE][-+]\d+)?|(?:(?:0|[1-9]\d*)\.\d*|\.\d+)(?:[eE][-+]?\d+)?|inf)$"
_TIME = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|\+00:?00)?)?$"
_TIME_TYPES = tuple(pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC"))
FLOAT_DIGITS = 15
# Objects with more keys than this are maps, and a struct would give each row a cell for every key.
MAX_STRUCT_FIELDS = 1_000


def number_type(texts: pa.Array) -> pa.DataType:
    """The type of number that holds all these texts exactly, or else string. There are no nulls among them."""
    if not matches(texts, _NUMBER).all():
        return pa.string()
    if try_cast(texts, pa.int64()) is not None:
        return pa.int64()
    # The zero of 1.10 is padding if all cells have two decimals. Beside 1.9, it is part of a version.
    points, lengths = np.asarray(pc.find_substring(texts, ".")), np.asarray(pc.binary_length(texts))
    has_exponent = mask_of(pc.match_substring(pc.ascii_lower(texts), "e"))
    decimals = np.where((points < 0) | has_exponent, 0, lengths - points - 1)
    if (decimals[mask_of(pc.ends_with(texts, "0"))] > 1).any() and np.ptp(decimals[decimals > 0]):
        return pa.string()
    doubtful = texts.filter((lengths > FLOAT_DIGITS) | has_exponent)
    doubtful = doubtful.filter(pc.not_equal(doubtful.cast(pa.float64()).cast(pa.string()), doubtful))
    return pa.float64() if all(map(_survives_as_float, doubtful.to_pylist())) else pa.string()


def _survives_as_float(text: str) -> bool:
    typed, number = Decimal(text), float(text)
    return typed in (Decimal(repr(number)), Decimal(f"{number:.{len(typed.as_tuple().digits) - 1}e}"))


def time_type(texts: pa.Array) -> pa.DataType:
    """A timestamp for ISO 8601. Other formats may be misread, and an offset from UTC would be lost."""
    kinds = _TIME_TYPES if matches(texts, _TIME).all() else ()
    return next((kind for kind in kinds if try_cast(texts, kind) is not None), pa.string())


def object_type(values: Sequence[Any]) -> pa.DataType:
    """The type that holds all these values, or else string. A key that an object lacks becomes null."""
    keys = {key for value in values if isinstance(value, dict) for key in value}
    with suppress(*CONVERSION_ERRORS):
        if len(keys) <= MAX_STRUCT_FIELDS:
            array = pa.array(values)
            # Parquet cannot hold a struct without fields.
            if "struct<>" not in str(array.type) and all(map(_is_same, array.to_pylist(), values, strict=False)):
                return array.type
    return pa.string()


def _is_same(back: Any, value: Any) -> bool:
    if isinstance(back, dict):
        return all(_is_same(back[key], value.get(key)) for key in back)
    if isinstance(back, list):
        return all(map(_is_same, back, value, strict=False))
    if isinstance(back, dt.datetime) and back.utcoffset() != value.utcoffset():
        return False
    return bool(back == value or back != back) and isinstance(back, bool) == isinstance(value, bool)


def object_array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    return pa.array(list(map(formatted, values)) if kind == pa.string() else values, kind)


def common_type(samples: Sequence[pa.Array]) -> pa.DataType:
    """The type that holds each of the samples, or else string."""
    with suppress(*CONVERSION_ERRORS):
        schemas = [pa.schema([("cells", sample.type)]) for sample in samples]
        kind = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        for sample in samples:
            if len(sample):
                sample.cast(kind)
        return kind
    return pa.string()


def sample_of(cells: pa.Array) -> pa.Array:
    """What a wider type must hold: a float cannot hold every integer."""
    if pa.types.is_integer(cells.type):
        return pa.array(pc.min_max(cells).as_py().values(), cells.type)
    return pa.nulls(0, cells.type)
