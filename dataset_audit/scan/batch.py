"""Some typed rows of one table. A sample is a batch too, so one function serves an estimate and an exact count."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dataset_audit.io.images.thumbnails import PREVIEWS, THUMBNAIL, THUMBNAILS
from dataset_audit.scan.hashing import mix_bits, number_keys, salt, string_keys
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask

_NULL_KEY = number_keys(np.array([np.nan]))[0]


@dataclass(frozen=True, eq=False)
class Batch:
    """`ids` name the rows and rise in file order. `content` hashes each whole row."""

    cells: pa.RecordBatch
    ids: Ints
    content: Hashes

    @classmethod
    def join(cls, batches: Sequence[Batch]) -> Batch:
        if len(batches) == 1:
            return batches[0]
        filled = [batch for batch in batches if len(batch)]
        if not filled:
            return batches[0]
        table = pa.Table.from_batches([batch.cells for batch in filled]).unify_dictionaries().combine_chunks()
        ids = np.concatenate([batch.ids for batch in filled])
        return cls(table.to_batches()[0], ids, np.concatenate([batch.content for batch in filled]))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def nbytes(self) -> int:
        return int(self.cells.nbytes + self.ids.nbytes + self.content.nbytes)

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves memoised answers behind.
        return Batch, (self.cells, self.ids, self.content)

    def take(self, rows: Ints | Mask) -> Batch:
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        taken = self.cells.take(positions)
        for index, column in enumerate(taken.columns):
            # A few rows must not keep a whole batch's strings alive, nor the mapped file that they lie in.
            if pa.types.is_dictionary(column.type):
                taken = taken.set_column(index, taken.field(index), _with_own_strings(column))
        return Batch(taken, self.ids[positions], self.content[positions])

    def head(self, count: int) -> Batch:
        """The first rows. Samples are shuffled, so a sample's head is a smaller sample."""
        if count >= len(self):
            return self
        return Batch(self.cells.slice(0, count), self.ids[:count], self.content[:count])

    def holds_strings(self, column: str) -> bool:
        return column in self._string_columns

    @cached_property
    def _string_columns(self) -> frozenset[str]:
        return frozenset(field.name for field in self.cells.schema if pa.types.is_dictionary(field.type))

    @cached_property
    def _views(self) -> dict[str, Floats]:
        """Arrow gives up the GIL to make a view, which on wide tables costs more than the work on it."""
        return {}

    def numbers(self, column: str) -> Floats:
        """A number or datetime column (seconds since 1970), read-only, with NaN for null."""
        if column not in self._views:
            self._views[column] = self.cells.column(column).to_numpy(zero_copy_only=False)
        return self._views[column]

    def strings(self, column: str) -> pa.Array:
        """A category or text column."""
        return self.cells.column(column).dictionary_decode()

    def vectors(self, column: str) -> Floats:
        """A vector column as a matrix, with a row of NaN for null."""
        lists = self.cells.column(column)
        width = lists.type.list_size
        flat = lists.values.slice(lists.offset * width, len(lists) * width).to_numpy(zero_copy_only=False)
        return np.where(self.nulls(column)[:, None], np.float32("nan"), flat.reshape(-1, width))

    def thumbnails(self) -> NDArray[np.void]:
        """Of the images, as records of `THUMBNAIL`."""
        cells = self.cells.column(THUMBNAILS)
        return np.frombuffer(cells.buffers()[1] or b"", THUMBNAIL, len(cells), cells.offset * THUMBNAIL.itemsize)

    def nulls(self, column: str) -> Mask:
        cells = self.cells.column(column)
        if pa.types.is_floating(cells.type):
            return np.isnan(self.numbers(column))
        empty: Mask = cells.is_null().to_numpy(zero_copy_only=False)
        return empty

    def by_level[Scalar: np.generic](
        self, column: str, compute: Callable[[pa.Array], NDArray[Scalar]], null: Any
    ) -> NDArray[Scalar]:
        """A value for each row of a string column, computed once for each distinct string."""
        cells = self.cells.column(column)
        values = compute(cells.dictionary)
        codes: Ints = cells.indices.fill_null(len(values)).to_numpy()
        return np.asarray(np.append(values, np.array(null, values.dtype)).take(codes))

    def hashes(self, column: str) -> Hashes:
        """Equal cells of this column hash alike, in any batch or table. Null is a value."""
        kind = self.cells.column(column).type
        if pa.types.is_dictionary(kind):
            keys = self.by_level(column, string_keys, _NULL_KEY)
        elif pa.types.is_floating(kind):
            keys = number_keys(self.numbers(column))
        elif column in (THUMBNAILS, PREVIEWS):
            # A preview is there only on request, and must change no sample.
            keys = self.thumbnails()["key"] * np.uint64(column == THUMBNAILS)
        else:
            positions = np.arange(kind.list_size, dtype=np.uint64)
            # A few rows at a time, since hashing takes many times the memory of the numbers.
            chunks = np.array_split(self.vectors(column), len(self) * kind.list_size // 2**16 + 1)
            keys = np.concatenate([mix_bits(number_keys(chunk) + positions).sum(axis=1) for chunk in chunks])
        return mix_bits(keys ^ salt(column))

    def key(self, columns: Collection[str]) -> Hashes:
        """One hash for each row's cells in `columns`."""
        zero = np.zeros(len(self), np.uint64)
        # The hash is a sum, so a few columns can be taken out of `content` instead of many being hashed again.
        if 2 * len(columns) > self.cells.num_columns:
            others = set(self.cells.schema.names).difference(columns)
            return self.content - sum(map(self.hashes, others), zero)
        return sum(map(self.hashes, columns), zero)


def _with_own_strings(column: pa.DictionaryArray) -> pa.DictionaryArray:
    if len(column.dictionary) > len(column):
        return column.dictionary_decode().dictionary_encode()
    return pa.DictionaryArray.from_arrays(column.indices, pa.concat_arrays([column.dictionary]), safe=False)
