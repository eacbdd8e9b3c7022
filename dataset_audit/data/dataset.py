"""What a rule may ask. Each answer is computed once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from dataset_audit.config.settings import Settings
from dataset_audit.data.columns import CLASSES
from dataset_audit.data.columns.base import Column
from dataset_audit.data.roles import Roles
from dataset_audit.data.table import Table
from dataset_audit.data.target import Target
from dataset_audit.data.time_axis import TimeAxis
from dataset_audit.findings import Basis, FlaggedRow
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.types.schema import ColumnType, Schema
from dataset_audit.rule import Role, Skip
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Binning, Levels, Ranges
from dataset_audit.scan.grouping import JOINER, Grouping
from dataset_audit.scan.hashing import salt
from dataset_audit.scan.runner import Runner
from dataset_audit.utils.arrays import Floats, Hashes, Ints
from dataset_audit.utils.caching import memoised


@dataclass(eq=False)
class Dataset:
    """A training table and its held-out tables. `target` is None where there is none; rules use `label`.

    It is one of `targets`. The `benchmarks` are held-out texts from elsewhere, whose columns are not those of train.
    """

    tables: tuple[Table, ...]
    schema: Schema
    roles: Roles
    target: Target | None
    settings: Settings
    runner: Runner
    part_labels: tuple[str, ...]
    scratch: Path
    targets: tuple[Target, ...] = ()
    benchmarks: tuple[Table, ...] = ()

    @property
    def train(self) -> Table:
        return self.tables[0]

    @property
    def held_out(self) -> tuple[Table, ...]:
        return self.tables[1:]

    @property
    def comparable(self) -> Dataset:
        """As the rules see it: without the benchmarks among its tables, since no column of theirs can be compared."""
        return self._without_benchmarks() if set(self.benchmarks) & set(self.tables) else self

    @memoised
    def _without_benchmarks(self) -> Dataset:
        return replace(self, tables=tuple(table for table in self.tables if table not in self.benchmarks))

    @property
    def by_target(self) -> tuple[Dataset, ...]:
        """The same rows with each target in turn as `target`."""
        return tuple(self if each is self.target else self._focused(each) for each in self.targets) or (self,)

    @memoised
    def _focused(self, target: Target) -> Dataset:
        # Predictions are those of the first target.
        settings, roles = replace(self.settings, predictions=None), replace(self.roles, focus=target.column)
        return replace(self, target=target, roles=roles, settings=settings)

    @property
    def has_one_label(self) -> bool:
        """There is one target, with one class or number a row."""
        return len(self.targets) == 1 and self.targets[0].task != "multi-label"

    @property
    def listing_all_rows(self) -> Dataset:
        """The same rows, of which findings list every one at fault."""
        return self if self.train.rows_listed is None else self._listing_all_rows()

    @memoised
    def _listing_all_rows(self) -> Dataset:
        tables = {table: table.listing_all_rows() for table in self.tables}
        return replace(
            self, tables=tuple(tables.values()), benchmarks=tuple(tables.get(each, each) for each in self.benchmarks)
        )

    def type_of(self, column: str) -> ColumnType:
        return self.schema.types[column]

    def has(self, role: Role) -> bool:
        return bool(
            {
                Role.TARGET: self.target and self.target.task != "multi-label",
                Role.LABELS: self.target,
                Role.TEST: self.held_out,
                Role.TIME: self.roles.time,
                Role.GROUP: self.settings.group,
                Role.SUBGROUP: self.settings.subgroup,
                Role.TEXT: self.features(ColumnType.TEXT),
                Role.IMAGE: self.roles.image,
                Role.REFERENCE: self.settings.reference is not None,
                Role.EDGES: self.settings.edges is not None,
            }[role]
        )

    @memoised
    def features(self, *types: ColumnType) -> tuple[str, ...]:
        """The columns that a model would learn from, of these types or of any, less the constant ones."""
        columns = self.roles.having("feature", "subgroup")
        varying = (column for column in columns if self.train.profiles[column].varies)
        return tuple(column for column in varying if not types or self.type_of(column) in types)

    @property
    def properties(self) -> tuple[str, ...]:
        """The properties of the images that vary. They are no features, but may shift or give the label away."""
        return tuple(
            name
            for name in self.roles.having("property")
            if any(each.profiles[name].varies for each in self.tables)
            or len({each.profiles[name].sketch.tobytes() for each in self.tables}) > 1
        )

    @property
    def lacks_embeddings(self) -> bool:
        """The model will see images, and the probe has no embedding of them."""
        return self.roles.image is not None and not self.features(ColumnType.VECTOR)

    @property
    def label(self) -> Target:
        """The target, where there is something to learn."""
        if self.target is None:
            raise Skip(*Role.TARGET.value)
        profile = self.train.profiles[self.target.column]
        if profile.distinct < 2 or (self.target.task == "regression" and profile.low >= profile.high):
            raise Skip("the target has fewer than two values")
        if self.target.levels is None and not self.target.known(self.train.sample).any():
            raise Skip("the target has too few values that a model could learn")
        return self.target

    @property
    def groupings(self) -> tuple[Grouping, ...]:
        """The declared sources. The pattern applies to the first. The columns of a joint source remain features."""
        names, pattern = self.settings.group, self.settings.group_pattern
        return tuple(
            Grouping(name, pattern if name == names[0] else None)
            if name in self.roles.of
            else Grouping.of(name.split(JOINER))
            for name in names
        )

    @memoised
    def binning(self, column: str, most: int = 16) -> Binning:
        """About `most` ranges or levels of a column, from the training sample, for use on every table."""
        if self.train.sample.holds_strings(column):
            return Levels.commonest(self.train.sample, column, most)
        return Ranges.quantiles(column, self.sorted_values(column), most, self.column(column).format)

    @memoised
    def sorted_values(self, column: str) -> Floats:
        """The finite values of a number or datetime column in the training sample."""
        values = self.train.sample.numbers(column)
        return np.sort(values[np.isfinite(values)])

    def codes(self, sample: Batch, column: str, most: int = 16) -> Ints:
        """A sample's codes under `binning`, kept for as long as the sample is."""
        return _codes(sample, self.binning(column, most)).astype(np.intp)

    @memoised
    def column(self, name: str) -> Column:
        return CLASSES[self.type_of(name)](self, name)

    @property
    @memoised
    def time(self) -> TimeAxis:
        if (column := self.roles.time) is None:
            raise Skip(*Role.TIME.value)
        return TimeAxis.of(column, self.type_of(column), self.train.profiles[column])

    @property
    def inputs(self) -> list[TableInput]:
        """The files or frames behind the tables. A split column makes several tables of one."""
        return list({id(table.input): table.input for table in self.tables}.values())

    def first_part(self, table: TableInput) -> int:
        """The place of an input's first part among `part_labels`."""
        return sum(len(each.parts) for each in takewhile(lambda each: each is not table, self.inputs))

    def random(self, purpose: str) -> np.random.Generator:
        """A seeded generator of its own for each purpose, so that no rule's draws depend on another's."""
        return np.random.default_rng(int(salt((self.settings.seed, purpose))))

    def basis(self, sample: Batch, table: Table | None = None) -> Basis:
        return "exact" if len(sample) == (table or self.train).rows else "sampled"

    def shuffle[Summary](
        self, emit: Callable[[Batch], Hashes], digest: Callable[[Hashes], Summary], *tables: Table
    ) -> Iterator[Summary]:
        """Bring equal keys of these tables together; see `Runner.shuffle`."""
        return self.runner.shuffle(emit, digest, [table.name for table in tables])

    def flagged(
        self, ids: Ints, scores: Floats | None = None, suggestions: Sequence[str] | None = None
    ) -> tuple[FlaggedRow, ...]:
        """References by which the user can find these rows: the first few, or all where that was asked."""
        ids = ids[: self.train.rows_listed]
        in_parts = {table.name for table in self.tables if len(table.input.parts) > 1 or table.input.is_implied}
        places = zip(row_ids.table_of(ids), row_ids.part_of(ids), row_ids.number_of(ids).tolist(), strict=True)
        return tuple(
            FlaggedRow(
                dataset=row_ids.TABLES[table],
                number=number,
                file=self.part_labels[part] if row_ids.TABLES[table] in in_parts else None,
                score=None if scores is None else round(float(scores[index]), 4),
                suggestion=None if suggestions is None else suggestions[index],
            )
            for index, (table, part, number) in enumerate(places)
        )

    def ids_of(self, rows: Sequence[FlaggedRow]) -> Ints:
        """The inverse of `flagged`."""
        ids = []
        for row in rows:
            table = next(table for table in self.tables if table.name == row.dataset)
            first = self.first_part(table.input)
            part = first if row.file is None else self.part_labels.index(row.file, first)
            ids.append(row_ids.first_id(row.dataset, part) + row.number)
        return np.array(ids, np.int64)


@memoised
def _codes(sample: Batch, binning: Binning) -> Ints:
    return binning.codes(sample).astype(np.min_scalar_type(binning.size))
