"""One table as a rule sees it: exact summaries and bounded samples, never all the rows."""

import operator
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import reduce

import numpy as np

from dataset_audit.config.settings import Settings
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.scan import sampling
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Binning, contingency_table
from dataset_audit.scan.loading import Scan
from dataset_audit.scan.profile import Profile, profile
from dataset_audit.scan.runner import Runner
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 6_000_000
ROWS_LISTED = 20


@dataclass(frozen=True)
class Matches:
    """How many rows meet a condition, and the ids of the first of them."""

    count: int
    ids: Ints


class Table:
    """`columns` are the file's own, and the `properties` of its images.

    `profiles` and batches also hold, as nulls, those that only other tables have.
    """

    def __init__(
        self,
        name: str,
        source: TableInput,
        scan: Scan,
        runner: Runner,
        settings: Settings,
        properties: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        self.input = source
        self.columns = source.columns + properties
        self.rows = scan.rows
        self.profiles = scan.profiles
        self.survey = scan.survey
        self.malformed = Matches(scan.malformed_count, np.array(scan.malformed, np.int64))
        self.rows_listed = None if settings.all_rows else max(ROWS_LISTED, settings.examples)
        self._runner = runner
        self._seed = settings.seed
        self._base: Callable[[], Batch] | None = None

    @property
    @memoised
    def sample(self) -> Batch:
        """A uniform sample in random order, or all of a small table."""
        if self._base:
            return self._base()
        size = min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.profiles))
        return self.fetch(sampling.uniform_ids(self._runner, self.name, max(size, 2_000), self._seed))

    def listing_all_rows(self) -> Table:
        other = copy(self)
        other.rows_listed = None
        return other

    def with_column(self, runner: Runner, derive: Callable[[Batch], Batch], name: str) -> Table:
        """With the column `name`, which `derive` adds to a batch, and `runner` to all that it holds."""
        other = copy(self)
        vars(other).pop("_answers", None)
        other._runner, other.columns, other._base = runner, (*self.columns, name), lambda: derive(self.sample)
        own = other.fold(lambda batch: profile(batch, name, batch.hashes(name)), Profile.merge)
        other.profiles = {**self.profiles, name: own}
        return other

    def draw(self, key: sampling.Key, *, key_rate: float = 1.0, row_rate: sampling.Rate = 1.0, cap: int) -> Batch:
        """Draw a share of the keys, the same ones in every table, then a share of their rows, up to `cap` a key."""
        ids = sampling.ids_by_key(
            self._runner, self.name, key, key_rate=key_rate, row_rate=row_rate, cap=cap, seed=self._seed
        )
        return self.fetch(ids)

    def fetch(self, ids: Ints) -> Batch:
        return sampling.fetch(self._runner, [self.name], ids)

    def fold[Summary](
        self, compute: Callable[[Batch], Summary], merge: Callable[[Summary, Summary], Summary] = operator.add
    ) -> Summary:
        """One exact pass over all rows. `compute` may run on a cluster: it must not capture a Table or Dataset."""
        return reduce(merge, self._runner.map(compute, [self.name]))

    def matches(self, where: Callable[[Batch], Mask]) -> Matches:
        """The rows that meet a condition, counted exactly."""
        listed = self.rows_listed

        def find(batch: Batch) -> tuple[int, Ints]:
            ids = batch.ids[where(batch)]
            return len(ids), ids[:listed].copy()

        counts, ids = zip(*self._runner.map(find, [self.name]), strict=True)
        return Matches(sum(counts), np.concatenate(ids)[:listed])

    @memoised
    def tally(self, *binnings: Binning, weight: str | None = None) -> Floats:
        """The exact rows, or their total weight, in each combination of codes."""
        return self.fold(
            lambda batch: contingency_table(batch, binnings, np.nan_to_num(batch.numbers(weight)) if weight else None)
        )
