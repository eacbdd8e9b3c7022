"""What a split of a dataset must respect: the user's hints, or else what the audit finds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from dataset_audit.analysis.duplicates.synthetic import synthetic_ids
from dataset_audit.analysis.images.sources import ImageSources
from dataset_audit.analysis.sources.order import block_count
from dataset_audit.analysis.sources.scenario import Scenario
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.multi_label import MultiLabel
from dataset_audit.engine.plan import honest_split
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.remedies.auditing import Audit
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.split.constraints import Constraints
from dataset_audit.remedies.split.copies import find_copies
from dataset_audit.remedies.split.graph import keeping_edges
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.folds import REGRESSION_STRATA, contiguous_blocks
from dataset_audit.stats.ranks import combined, dense_codes
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints, Mask

COMMON_COMBINATION = 20


@dataclass(frozen=True, eq=False)
class Plan:
    """How some rows are to be split, `notes` for the user, and by reason the rows that are `unusable`."""

    scenario: Scenario
    constraints: Constraints
    notes: tuple[str, ...]
    unusable: Mapping[str, Mask]


def plan_split(
    audit: Audit, rows: Rows, gap: object = None, scenario: Scenario | None = None, *, keeps_edges: bool = True
) -> Plan:
    data, origin = rows.data, ""
    if scenario is None and not data.settings.scenario and (data.groupings or data.settings.time):
        scenario = Scenario(data.groupings, data.settings.time)
    elif scenario is None:
        scenario = honest_split(data, audit.ignores)
        if not data.settings.scenario:
            origin = " The audit found that the data calls for that; --group and --time override it."
            if scenario.name == "same":
                origin = " The audit found no source or time that leaks; name one with --group or --time."
    if gap is not None:
        if data.roles.time is None:
            raise AuditError("--gap needs --time")
        scenario = replace(scenario, time=data.roles.time)
    copies, copy_notes = find_copies(audit, rows)
    times = None if scenario.time is None else rows.gather(data.time.values)
    unusable = _unusable(audit, rows, scenario.sources) | (
        {} if times is None else {"with no time": ~np.isfinite(times)}
    )
    notes = [method(data, scenario) + origin]
    notes += [
        f"Left out {words.counted(int(mask.sum()), 'row')} {why}." for why, mask in unusable.items() if mask.any()
    ]
    strata, sources = _strata(rows), [source_codes(rows, grouping) for grouping in scenario.sources]
    sources = _outermost(sources)
    if scenario.blocks:
        classes = strata * bool(data.target and data.target.classes)
        sources.append(contiguous_blocks(np.arange(len(rows), dtype=float), classes, block_count(data)))
    constraints = Constraints(
        copies=copies,
        strata=strata,
        usable=~np.any([np.zeros(len(rows), bool), *unusable.values()], axis=0),
        sources=tuple(sources),
        times=times,
        gap=0.0 if gap is None else data.time.parse_length("gap", gap),
    )
    if keeps_edges and data.settings.edges is not None:
        constraints, note = keeping_edges(rows, constraints)
        notes.append(note)
    return Plan(scenario, constraints, (*notes, *copy_notes), unusable)


def method(data: Dataset, scenario: Scenario) -> str:
    ways = [f"by source ({words.listed(each.name for each in scenario.sources)})"] if scenario.sources else []
    ways += [f"by time ({scenario.time})"] if scenario.time else []
    ways += ["in blocks of adjacent rows"] if scenario.blocks else []
    even = (
        f", stratified by {words.listed(each.column for each in data.targets)}"
        if data.target and not scenario.time
        else ""
    )
    return f"Split {' and '.join(ways) or 'at random'}{even}."


def declaring(settings: Settings, scenario: Scenario) -> Settings:
    """How to audit a split: with the sources and time that it kept apart declared."""
    # Those of images have no column to declare, and are found again.
    sources = [each for each in scenario.sources if not isinstance(each, ImageSources)]
    return replace(
        settings,
        group=tuple(grouping.name for grouping in sources) or settings.group,
        group_pattern=sources[0].pattern if sources else settings.group_pattern,
        id=tuple(column for column in settings.id if all(column != each.column for each in sources)),
        time=scenario.time or settings.time,
        split_column=None,
    )


def _unusable(audit: Audit, rows: Rows, groupings: tuple[Grouping, ...]) -> dict[str, Mask]:
    data, reasons = rows.data, {}
    for marker in data.roles.having("marker"):
        if data.type_of(marker) is ColumnType.NUMBER:
            reason = f"marked {marker}: they were made from other rows, so split first and fix afterwards"
            reasons[reason] = rows.gather(partial(Batch.numbers, column=marker)) > 0
    if audit.findings("synthetic-rows"):
        reasons["that were interpolated between others"] = rows.mask(synthetic_ids(data))
    if len(unusable := np.concatenate([audit.unusable(table) for table in rows.tables])):
        reasons["that no model can be trained on"] = rows.mask(unusable)
    if (label := data.target) and len(rows.tables) > 1:
        unlabelled = rows.gather(lambda batch: ~label.is_given(batch))
        reasons["of the test set, for lack of a label"] = unlabelled & (row_ids.table_of(rows.ids) > 0)
    for column in (grouping.column for grouping in groupings):
        lacking = [row_ids.TABLES.index(table.name) for table in rows.tables if not table.profiles[column].filled]
        reasons[f"of a table that gives no {column}"] = np.isin(row_ids.table_of(rows.ids), lacking)
    return reasons


def _outermost(sources: list[Ints]) -> list[Ints]:
    """Where each subject is at one site, keeping sites whole keeps subjects whole."""
    kept: list[Ints] = []
    for codes in sorted(sources, key=lambda codes: int(codes.max(initial=0))):
        if not any(len(np.unique(combined([codes, outer]))) == codes.max() + 1 for outer in kept):
            kept.append(codes)
    return kept


def _strata(rows: Rows) -> Ints:
    """With several labels or targets: their combination where that is common, and else the rarest of them."""
    data, codes = rows.data, list[Ints]()
    for label in data.targets:
        if label.task == "regression":
            codes.append(rows.gather(data.binning(label.column, REGRESSION_STRATA).codes))
        else:
            # By the cell, since pooled tables may hold classes that train lacks.
            codes.append(dense_codes(rows.gather(partial(Batch.hashes, column=label.column))))
    if len(codes) < 2 and not isinstance(data.target, MultiLabel):
        return codes[0] if codes else np.zeros(len(rows), np.intp)
    singles = np.array(
        [
            rows.gather(each.strata) if isinstance(each, MultiLabel) else own
            for each, own in zip(data.targets, codes, strict=True)
        ]
    )
    rarest = np.array([np.bincount(each)[each] for each in singles]).argmin(axis=0)
    fallback = singles[rarest, np.arange(len(rows))] * len(singles) + rarest
    joint = reduce(lambda first, second: dense_codes(combined([first, second])), codes)
    return dense_codes(np.where(np.bincount(joint)[joint] >= COMMON_COMBINATION, joint, -1 - fallback))


def source_codes(rows: Rows, grouping: Grouping) -> Ints:
    """A row that names no source is one of its own."""
    keys = rows.gather(grouping.keys)
    if grouping not in rows.data.groupings:
        # Only a declared source's names are read as typed. Here the nulls may be one source called NA.
        return dense_codes(keys)
    return dense_codes(np.where(keys == 0, np.arange(len(keys), dtype=np.uint64), keys))
