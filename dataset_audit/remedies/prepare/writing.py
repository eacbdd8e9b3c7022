"""Stream the rows to their tables, and write the record of changes and a config that audits the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa

from dataset_audit.config.file import FILE_NAME, VERSION, toml_line
from dataset_audit.config.jobs import Job
from dataset_audit.config.settings import OPTIONS, Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.roles import WEIGHT_NAME
from dataset_audit.io.write.output_schema import OutputSchema
from dataset_audit.io.write.transaction import Transaction, atomic_writes
from dataset_audit.remedies.fix.columns import ColumnRepairs
from dataset_audit.remedies.fix.rewrite import ChangeLog, with_weights
from dataset_audit.remedies.outcome import MALFORMED_NAME
from dataset_audit.remedies.prepare.layout import UNFIT, Layout
from dataset_audit.remedies.split.constraints import LEFT_OUT, SUBSETS, TEST, TRAIN, VALID
from dataset_audit.utils import system

CHANGES_NAME = "changes.csv"
_POLICY = ("fail_on", "ignore", "rules", "per_column_ignores", "rule_files")


def write(
    data: Dataset,
    columns: ColumnRepairs,
    reasons: Mapping[str, str],
    layout: Layout,
    files: Sequence[Path],
    config: str,
    *,
    links: bool,
) -> tuple[Transaction, ChangeLog, list[OutputSchema]]:
    """`files` has a path for each subset. With none, train, valid and test are gathered in frames."""
    dropped = (*columns.dropped, *filter(None, [data.settings.split_column]))
    # A test set that is kept keeps its own columns too.
    outputs = [
        OutputSchema(data, each, dropped)
        for each in ([data.inputs] if layout.pooled else [[each] for each in data.inputs])
    ]
    of_table = {
        table.name: each for table in data.tables for each in outputs if any(one is table.input for one in each.inputs)
    }
    schemas = {subset: of_table.get(SUBSETS[subset], outputs[0]) for subset in (TRAIN, VALID, TEST, LEFT_OUT)}
    if layout.weights is not None:
        schemas[TRAIN] = replace(outputs[0], added={WEIGHT_NAME: pa.float64()})
    with atomic_writes() as written:
        used = (subset for subset in schemas if subset in layout.subsets and (files or subset != LEFT_OUT))
        writers = {
            subset: written.table(files[subset] if files else None, schemas[subset], links=links and subset != LEFT_OUT)
            for subset in used
        }
        log = ChangeLog(written.text(files[0].with_name(CHANGES_NAME)) if files else None, data.part_labels)
        for name, rule in reasons.items():
            log.column(name, rule)
        has_malformed = files and any(output.malformed_count for output in outputs)
        malformed = written.text(files[0].with_name(MALFORMED_NAME)) if has_malformed else None
        for typed in (batch for output in outputs for batch in output.raw_batches(malformed)):
            positions, repaired = layout.rows.positions(typed.ids), columns.apply(typed)
            log.repairs(typed, repaired)
            unexplained = layout.subsets[positions] == LEFT_OUT
            for reason, rows in (
                *((why, mask[positions]) for why, mask in layout.left_out.items()),
                (UNFIT, unexplained),
            ):
                log.rows(typed.ids[unexplained & rows], "left out", repeat(reason))
                unexplained = unexplained & ~np.asarray(rows)
            for subset, writer in writers.items():
                if (own := layout.subsets[positions] == subset).any():
                    batch = repaired.take(own)
                    if subset == TRAIN and layout.weights is not None:
                        batch = with_weights(schemas[TRAIN], batch, own[own], layout.weights[positions[own]])
                    writer.write(batch)
        if files:
            written.text(files[0].with_name(FILE_NAME)).write(config)
    return written, log, outputs


def config_for(job: Job, settings: Settings, train: Path, held_out: Mapping[str, Path]) -> str:
    """The job's own gate, and the dataset that was written."""
    options = replace(job, settings=settings).options

    def lines(names: Sequence[str]) -> list[str]:
        given = {name: options[name] for name in names if options[name] and options[name] != OPTIONS[name].default}
        for name in (name for name in given if OPTIONS[name].kind.is_path):
            paths = given[name] if isinstance(given[name], tuple) else (given[name],)
            moved = [system.relative(path, train.parent) for path in paths if isinstance(path, str | Path)]
            given[name] = moved if isinstance(given[name], tuple) else next(iter(moved), None)
        return [toml_line(name, value) for name, value in given.items()]

    roles = [name for name, option in OPTIONS.items() if option.printed == "always" or name in ("goal", "costs")]
    text = [toml_line("version", VERSION), *lines(_POLICY), *lines(roles)]
    text += ["", "[[datasets]]", toml_line("path", train.name)]
    text += [toml_line(name, path.name) for name, path in held_out.items()]
    return "\n".join(text) + "\n"
