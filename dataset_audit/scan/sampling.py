"""Bounded samples that depend on the rows' content, not on their order, batches or workers."""

from collections.abc import Callable, Collection, Iterable

import numpy as np

from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import mix_bits, uniform
from dataset_audit.scan.runner import Runner, in_key_order
from dataset_audit.stats.ranks import place_among_equals, place_in_run, run_starts
from dataset_audit.utils.arrays import Floats, Hashes, Ints

Key = Callable[[Batch], Hashes]
# The share of rows to draw: one for all, or one for each.
Rate = float | Callable[[Batch], Floats]


def uniform_ids(runner: Runner, table: str, size: int, seed: int) -> Ints:
    """A bottom-k sample, in random order. Each copy of a row has its own draw, so a repeated row gets its share."""

    def lowest(records: Hashes) -> tuple[Floats, Ints]:
        content, ids = in_key_order(records).T
        copy = place_in_run(run_starts(content)).astype(np.uint64)
        return _lowest([(uniform(content + mix_bits(copy), seed), ids.astype(np.int64))], size)

    buckets = runner.shuffle(lambda batch: np.c_[batch.content, batch.ids.view(np.uint64)], lowest, [table])
    return _lowest(buckets, size)[1]


def ids_by_key(runner: Runner, table: str, key: Key, *, key_rate: float, row_rate: Rate, cap: int, seed: int) -> Ints:
    """Two-stage sampling: `key_rate` of the keys but 0, then `row_rate` of their rows, up to `cap` a key."""

    def draw(batch: Batch) -> tuple[Hashes, Floats, Ints]:
        keys = key(batch)
        rows = np.flatnonzero((uniform(keys, seed + 1) < key_rate) & (keys != 0))
        rates = row_rate(batch)[rows] if callable(row_rate) else np.full(len(rows), row_rate)
        draws = uniform(batch.content[rows], seed + 2)
        kept = draws < rates
        return _capped(keys[rows[kept]], draws[kept] / rates[kept], batch.ids[rows[kept]], cap)

    keys, draws, ids = map(np.concatenate, zip(*runner.map(draw, [table]), strict=True))
    return _capped(keys, draws, ids, cap)[2]


def only_keys(key: Key, wanted: Hashes) -> Key:
    """The key of the rows that have one of these, and 0, which is never drawn, for the others."""
    return lambda batch: np.where(np.isin(keys := key(batch), wanted), keys, np.uint64(0))


def fetch(runner: Runner, tables: Collection[str], ids: Ints) -> Batch:
    """The rows with these ids, in the order given."""
    wanted = np.sort(ids)
    wanted = wanted[run_starts(wanted)]

    def pick(batch: Batch) -> Batch:
        first, last = np.searchsorted(wanted, [batch.ids[0], batch.ids[-1] + 1]) if len(batch) else (0, 0)
        positions = np.searchsorted(batch.ids, wanted[first:last])
        return batch.take(positions[batch.ids[positions] == wanted[first:last]])

    found = Batch.join(list(runner.map(pick, tables)))
    order = np.argsort(found.ids)
    return found.take(order[np.searchsorted(found.ids[order], ids[np.isin(ids, found.ids)])])


def _lowest(parts: Iterable[tuple[Floats, Ints]], size: int) -> tuple[Floats, Ints]:
    draws, ids = map(np.concatenate, zip(*parts, strict=True))
    kept = np.argpartition(draws, size)[:size] if len(draws) > size else np.arange(len(draws))
    kept = kept[np.argsort(draws[kept])]
    return draws[kept], ids[kept]


def _capped(keys: Hashes, draws: Floats, ids: Ints, cap: int) -> tuple[Hashes, Floats, Ints]:
    order = np.lexsort([ids, draws])
    kept = order[place_among_equals(keys[order]) < cap]
    return keys[kept], draws[kept], ids[kept]
