from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.duplicates.exact import (
    has_overlap,
    overlap,
    overlap_by_chance,
    overlapping_class,
    repeats,
)
from dataset_audit.analysis.duplicates.identity import Identity, identity
from dataset_audit.analysis.duplicates.near import near_duplicate_finding
from dataset_audit.analysis.duplicates.near_contents import (
    NearDuplicateContents,
    find_near_duplicate_contents,
    identifying_contents,
)
from dataset_audit.analysis.duplicates.near_overlap import near_overlap
from dataset_audit.analysis.experiments import on_rows
from dataset_audit.analysis.sources.scenario import is_benchmark
from dataset_audit.analysis.text.containment import Contained, contained, text_columns
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS, class_counts, class_rates
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Impact, Remedy, Severity
from dataset_audit.remedies.steps import DropOverlap, Split
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import uniform
from dataset_audit.stats.collisions import beyond_chance
from dataset_audit.stats.significance import critical_z, share_gap_z
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask

FEW_REPEATS = 0.05


@rule()
def train_test_overlap(data: Dataset, *, error_share: float = 0.005, near_share: float = 0.02) -> Iterator[Finding]:
    """Test rows also appear in the training data, exactly or nearly.

    ## Why it matters
    A model is scored on rows that it has memorised, so the score is too high.

    ## How it is measured
    All rows are hashed, leaving out ids and the target, and the matches are compared with those that rows of so few
    distinct values would have by chance. It is an error from `error_share` of the held-out rows, a warning from half of
    that. Under 5%, it is only a note if training rows repeat each other about as often, as after any random split. Each
    class is also judged by itself, and it is an error if a fifth of one is copied beyond the others. Near duplicates
    are held-out rows that lie much closer to a training row than training rows lie to each other; they are a warning
    from `near_share` of the table, or of a rare class. The test set is compared with the validation set too. Texts are
    matched without their case, spacing, punctuation and URLs, and are near duplicates when they share most of their
    wording.

    A held-out text of eight words or more is also looked for within all training texts, whatever the columns are
    called. It is contained in one that holds 60% of its runs of six words, a template's aside. Of a chat, the first
    prompt is looked for. For a benchmark, one such row is a warning and `error_share` an error; else it is a warning
    from `near_share`.

    Images are matched by their pixels, and as resized, recompressed, brightened, cropped or mirrored copies. Those are
    an error from `near_share`.

    ## What to do
    Remove the copies from the training data, or pool the rows and split again.

    ## When to ignore it
    The very same inputs will recur in use, as often as they do here.
    """
    if not data.held_out and not data.benchmarks:
        raise Skip(*Role.TEST.value)
    for table in data.benchmarks:
        yield from _contained(data, table, error_share)
    for table in data.held_out:
        yield from _contained(data, table, error_share if is_benchmark(data) else near_share)
        yield from _exact(data, table, error_share)
        with suppress(Skip):
            yield from _near(data, table, near_share)
    if len(data.held_out) > 1:
        yield from _tuned_on(data, *data.held_out, near_share=near_share)


def _exact(data: Dataset, table: Table, error_share: float) -> Iterator[Finding]:
    if not has_overlap(data, table):
        return
    copied, same, expected = overlap(data, table).copies, identity(data, table), overlap_by_chance(data, table)
    excess = (copied.count - expected) / table.rows
    severity = (
        Severity.ERROR if excess >= error_share else Severity.WARNING if excess >= error_share / 2 else Severity.INFO
    )
    repeated = data.train.rows - repeats(data).singletons
    if (
        excess < FEW_REPEATS
        and share_gap_z(copied.count, table.rows, repeated, data.train.rows) < critical_z()
        and not data.roles.image
    ):
        severity = Severity.INFO
    of_class = ""
    if worst := overlapping_class(data, table):
        severity, name = Severity.ERROR, privacy.class_names(data)[worst.number]
        of_class = f" Of those with {data.label.column} {name}, {words.out_of(worst.copies, worst.rows)} do."

    def damage() -> Impact | None:
        # The same keys are drawn from both tables, so a drawn copy has its original in the probe's training rows.
        rates = class_rates(data, MODEL_ROWS * min(data.train.rows / table.rows, 1))
        keys = partial(_drawn_keys, same=same, rates=rates, seed=data.settings.seed)
        train, test = (each.draw(keys, cap=MODEL_ROWS // 20) for each in (data.train, table))
        return _without_copies(data, train, test, np.isin(same.keys(test), same.keys(train)))

    counts = {"rows": (float(copied.count), round(expected, 1))}
    yield Finding(
        severity,
        f"{words.out_of(copied.count, table.rows, f'{table.name} row')} also appear in train{same.caveat}; "
        f"chance would give {expected:,.0f}.{of_class}",
        subject="exact",
        dataset=table.name,
        rows_affected=copied.count,
        measure=damage if severity is Severity.ERROR else None,
        evidence=(Bars(f"Rows of {table.name} that appear in train", ("found", "by chance"), counts, marked=(0,)),),
        remedies=(Remedy("Remove those rows from the training data.", DropOverlap()),),
        rows=data.flagged(copied.ids),
    )


def _drawn_keys(batch: Batch, same: Identity, rates: Callable[[Batch], Floats], seed: int) -> Hashes:
    keys = same.keys(batch)
    return np.where(uniform(keys, seed) < rates(batch), keys, np.uint64(0))


def _near(data: Dataset, table: Table, near_share: float) -> Iterator[Finding]:
    if (copies := near_overlap(data, table)) is None:
        return
    found, near, held, usual = copies.found, copies.near, copies.held_out_share, copies.training_share
    size, whose, damage = table.rows, "", None
    if copies.klass is not None:
        size = class_counts(data, table)[copies.klass]
        whose = f" with {data.label.column} {privacy.class_names(data)[copies.klass]}"
    if (warned := copies.excess >= near_share) and data.target and copies.klass is None:
        sample, places = found.probe_sample(data)
        trained = found.trained[places]
        damage = _without_copies(data, sample.take(trained), sample.take(~trained), near[places][~trained])
    relation, rows = "are near duplicates", (held - usual) * size
    if isinstance(found, NearDuplicateContents):
        relation, rows = found.relation, held * (size - overlap(data, table).copies.count)
    others = "the other " if isinstance(found, NearDuplicateContents) and overlap(data, table).copies.count else ""
    message = (
        f"{words.percent(held)} of {others}{table.name} rows{whose} {relation} of a training row; "
        f"{words.percent(usual)} of training rows are that similar to each other."
    )
    shares = {f"of {table.name} rows{whose}": held, "of training rows": usual}
    finding = near_duplicate_finding(
        data, found, near & ~found.trained, message, shares, warned=warned, rows=rows, impact=damage
    )
    # A copy of an image is as sure as an exact match.
    yield replace(finding, severity=Severity.ERROR if warned else Severity.WARNING) if data.roles.image else finding


def _without_copies(data: Dataset, train: Batch, test: Batch, copied: Mask) -> Impact | None:
    experiment = on_rows(data, train, test, np.ones(len(test), bool), ~copied)
    return experiment.impact("on all held-out rows", "without the copies")


def _contained(data: Dataset, table: Table, serious_share: float) -> Iterator[Finding]:
    if not (text_columns(data, table) and text_columns(data, data.train)):
        return
    found, is_given = contained(data, table), table in data.benchmarks or is_benchmark(data)
    copies = found.copies if table in data.benchmarks else np.setdiff1d(found.copies, _whole_copies(data, table, found))
    if table in data.benchmarks and 2 * found.searched < found.drawn:
        message = f"Most {table.name} texts have under eight words, so the data cannot tell whether train holds them."
        yield Finding(
            Severity.WARNING,
            message,
            subject="unchecked",
            dataset=table.name,
            remedies=(Remedy("Search train for them exactly."),),
        )
    # A few more beside many near duplicates are those that the sketches missed.
    if not len(copies) or (not is_given and len(copies) < serious_share * found.drawn and near_overlap(data, table)):
        return
    severities = (Severity.WARNING, Severity.ERROR) if is_given else (Severity.INFO, Severity.WARNING)
    count = round(len(copies) * table.rows / found.drawn)
    yield Finding(
        severities[count >= serious_share * table.rows],
        f"In {words.out_of(count, table.rows, f'{table.name} row')}, {words.listed(found.columns, 3, 'or')} "
        f"is contained in a training text. {words.counted(len(found.originals), 'training row')} hold such a text.",
        subject="contained",
        dataset=table.name,
        rows_affected=count,
        basis="exact" if found.drawn == table.rows else "sampled",
        remedies=(Remedy("Remove those rows from the training data.", DropOverlap()),),
        rows=data.flagged(copies.astype(np.int64)),
    )


def _whole_copies(data: Dataset, table: Table, found: Contained) -> Ints:
    """The contained rows that are exact or near copies of a whole row, and are counted as those."""
    with suppress(Skip):
        if len(found.copies) and identifying_contents(data):
            texts, keys = find_near_duplicate_contents(data, table), identity(data, table).keys
            rows = table.fetch(found.copies)
            is_exact = np.isin(keys(rows), keys(data.train.fetch(found.originals)))
            return np.concatenate([rows.ids[is_exact], texts.ids[texts.near]])
    return np.empty(0, np.int64)


def _tuned_on(data: Dataset, test: Table, valid: Table, *, near_share: float) -> Iterator[Finding]:
    """No more rows match the validation set by chance than match train, which is larger."""
    copies, near = overlap(data, test, valid).copies, near_overlap(data, test, valid)
    ids = copies.ids if beyond_chance(copies.count, overlap_by_chance(data, test)) else copies.ids[:0]
    count, how = copies.count * bool(len(ids)), "also appear in valid"
    if near and near.excess >= near_share:
        close = near.found.ids[near.near & ~near.found.trained]
        size = test.rows if near.klass is None else class_counts(data, test)[near.klass]
        count, ids, how = (
            count + round(near.held_out_share * (size - count)),
            np.r_[ids, close],
            "appear in valid, exactly or nearly",
        )
    if count:
        yield Finding(
            Severity.WARNING if count >= near_share * test.rows / 4 else Severity.INFO,
            f"{words.out_of(count, test.rows, 'test row')} {how}, so a model is tuned on rows that it is tested on.",
            subject="valid",
            dataset=test.name,
            rows_affected=count,
            basis="sampled" if near else "exact",
            remedies=(Remedy("Remove those rows from the validation set.", Split()),),
            rows=data.flagged(ids),
        )
