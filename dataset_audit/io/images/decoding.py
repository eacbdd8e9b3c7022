"""From images to their properties and thumbnails. Only this module needs Pillow."""

import hashlib
import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import ExifTags, Image

from dataset_audit.io.images.cells import located, paths_and_bytes
from dataset_audit.io.images.thumbnails import (
    CATEGORIES,
    COLOUR_SIDE,
    NUMBERS,
    PREVIEWS,
    SIDE,
    THUMBNAIL,
    THUMBNAILS,
    State,
    property_name,
)

MOST_PIXELS = 80_000_000
PREVIEW_SIDE = 112
ROWS_AT_ONCE = 50
# Pillow would take other formats too, some of them through other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
_TURNS = dict(zip(range(2, 9), map(Image.Transpose, (0, 3, 1, 5, 4, 6, 2)), strict=True))
# The mean of the luminance table that the JPEG standard gives, which libjpeg calls quality 50.
_STANDARD_STEP = 57.625


@dataclass
class _Described:
    """`grey` holds the pixels at twice the side of a thumbnail."""

    state: State
    key: bytes
    properties: dict[str, Any] = field(default_factory=dict)
    grey: bytes = bytes(4 * SIDE * SIDE)
    colour: bytes = bytes(3 * COLOUR_SIDE * COLOUR_SIDE)
    preview: bytes | None = None


def decoded(cells: pa.Array, column: str, folder: Path | None, threads: int, *, previews: bool) -> dict[str, pa.Array]:
    """The columns that describe these cells."""
    # What Pillow warns of is reported, or harmless.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    Image.init()
    formats = [each for each in _FORMATS if each in Image.OPEN]

    def describe(some: pa.Array) -> pa.RecordBatch:
        own = zip(*(each.to_pylist() for each in paths_and_bytes(some)), strict=True)
        return _columns([_described(path or "", stored, folder, previews, formats) for path, stored in own], column)

    with ThreadPoolExecutor(threads, "decode") as pool:
        steps = range(0, max(len(cells), 1), ROWS_AT_ONCE)
        found = pa.concat_batches(pool.map(describe, (cells[start : start + ROWS_AT_ONCE] for start in steps)))
    return dict(zip(found.schema.names, found.columns, strict=True))


def _columns(found: list[_Described], column: str) -> pa.RecordBatch:
    records = np.zeros(len(found), THUMBNAIL)
    grey = (
        np.frombuffer(b"".join(each.grey for each in found), np.uint8).reshape(-1, 2 * SIDE, 2 * SIDE).astype(np.int16)
    )
    records["key"] = np.frombuffer(b"".join(each.key for each in found), np.uint64)
    records["state"] = [each.state for each in found]
    records["grey"] = (grey[:, ::2, ::2] + grey[:, 1::2, ::2] + grey[:, ::2, 1::2] + grey[:, 1::2, 1::2] + 2) // 4
    records["colour"] = np.frombuffer(b"".join(each.colour for each in found), np.uint8).reshape(
        records["colour"].shape
    )
    slope, curvature = (
        sum(np.square(np.diff(grey, order, axis), dtype=np.int32).sum(axis=(1, 2)) for axis in (1, 2))
        for order in (1, 2)
    )
    measured = {
        "brightness": records["grey"].mean(axis=(1, 2)).round(1),
        "contrast": records["grey"].std(axis=(1, 2)).round(1),
        "sharpness": np.round(np.sqrt(curvature / np.maximum(slope, 1)), 3),
    }
    columns = {name: pa.array(values, mask=records["state"] > 0) for name, values in measured.items()}
    for name in {*NUMBERS, *CATEGORIES} - measured.keys():
        columns[name] = pa.array(
            [each.properties.get(name) for each in found], pa.float64() if name in NUMBERS else pa.string()
        )
    thumbnails = pa.Array.from_buffers(
        pa.binary(THUMBNAIL.itemsize), len(found), [None, pa.py_buffer(records.tobytes())]
    )
    named = {property_name(column, name): columns[name] for name in (*NUMBERS, *CATEGORIES)}
    return pa.record_batch(
        named | {THUMBNAILS: thumbnails, PREVIEWS: pa.array([each.preview for each in found], pa.binary())}
    )


def _described(name: str, stored: bytes | None, folder: Path | None, previews: bool, formats: list[str]) -> _Described:
    state, key = State.MISSING, _hashed(name.encode())
    try:
        if stored is not None or located(name, folder).is_file():
            state = State.UNREADABLE
            with Image.open(located(name, folder) if stored is None else io.BytesIO(stored), formats=formats) as image:
                if image.width * image.height > MOST_PIXELS:
                    return _Described(State.TOO_LARGE, key)
                return _measured(image, previews)
    except Image.DecompressionBombError:
        state = State.TOO_LARGE
    except Exception as error:  # Each of Pillow's decoders has errors of its own.
        state = State.TRUNCATED if "truncated" in str(error).lower() else state
    return _Described(state, key)


def _measured(image: Image.Image, previews: bool) -> _Described:
    width, height = image.size
    properties: dict[str, Any] = {
        "format": "JPEG" if image.format == "MPO" else image.format,
        "mode": image.mode,
        "quality": _quality(image),
    }
    # A JPEG can be decoded at a half, a quarter or an eighth of its size, for much less.
    image.draft("RGB", (2 * SIDE, 2 * SIDE))
    image.load()
    orientation, camera = _exif(image)
    key, small = repr((image.size, image.mode, orientation)).encode() + image.tobytes(), _as_rgb(image)
    key += bytes(image.getpalette() or ()) if image.mode == "P" else b""
    small = small.transpose(_TURNS[orientation]) if orientation in _TURNS else small
    width, height = (height, width) if orientation > 4 else (width, height)
    fine = small.convert("L").resize((2 * SIDE, 2 * SIDE), Image.Resampling.BILINEAR, reducing_gap=3)
    properties |= {"width": width, "height": height, "aspect": round(width / height, 3), "camera": camera}
    colour = small.resize((COLOUR_SIDE, COLOUR_SIDE), Image.Resampling.BOX).convert("RGB")
    preview = _preview(small) if previews else None
    return _Described(State.SOUND, _hashed(key), properties, fine.tobytes(), colour.tobytes(), preview)


def _hashed(content: bytes) -> bytes:
    return hashlib.sha1(content, usedforsecurity=False).digest()[:8]


def _as_rgb(image: Image.Image) -> Image.Image:
    """Or grey. What is transparent is white, and deep samples are scaled by their range, as a viewer does."""
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        low, high = min(float(values.min()), 0), float(values.max())
        return Image.fromarray(((values - low) * (255 / (high - low or 1))).round().astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "L") else image.convert("RGB")


def _exif(image: Image.Image) -> tuple[int, str | None]:
    """The orientation and the camera. Damaged metadata does not spoil a picture."""
    with suppress(Exception):
        if image.info.get("exif") or image.format == "TIFF":
            tags = image.getexif()
            names = (str(tags.get(tag) or "").strip(" \0") for tag in (ExifTags.Base.Make, ExifTags.Base.Model))
            camera = "".join(filter(str.isprintable, " ".join(filter(None, names))))[:60]
            return int(tags.get(ExifTags.Base.Orientation, 1)), camera or None
    return 1, None


def _quality(image: Image.Image) -> int | None:
    """The JPEG quality at which libjpeg quantises about as coarsely."""
    if not (table := getattr(image, "quantization", {}).get(0)):
        return None
    scale = 100 * sum(table) / len(table) / _STANDARD_STEP
    return round(float((200 - scale) / 2 if scale <= 100 else 5000 / scale))


def _preview(image: Image.Image) -> bytes:
    """Only pixels: none of the file's own metadata."""
    small = image.convert("RGB")
    small.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    small.info.clear()
    small.save(out := io.BytesIO(), "JPEG", quality=75)
    return out.getvalue()
