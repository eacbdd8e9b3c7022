import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dataset_audit.analysis.duplicates.exact import is_coarse, repeats
from dataset_audit.analysis.duplicates.near import (
    NEAR,
    compared_as_points,
    find_near_duplicates,
    has_measurements,
    near_duplicate_finding,
)
from dataset_audit.analysis.duplicates.near_contents import (
    find_near_duplicate_contents,
    identifying_contents,
    same_source,
)
from dataset_audit.analysis.leakage.series import series_key
from dataset_audit.analysis.sources.detection import known_sources
from dataset_audit.analysis.sources.loose_copies import kept_together, loose_copies
from dataset_audit.analysis.sources.order import order_inflates
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS
from dataset_audit.findings import Finding
from dataset_audit.rule import Skip, rule
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints, Mask

LEAST_TEXT_SHARE = 0.002
LEAST_HARM = 0.01
_WHEN = "on a random split", "with copies kept together"


@rule()
def near_duplicates(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """Rows are slightly altered copies of other rows.

    ## Why it matters
    Rounded, jittered or re-exported copies slip past exact matching, and inflate a random split's score just as much.

    ## How it is measured
    A row has a near duplicate if its nearest neighbour is under a fifth as far as its tenth nearest. In sound data such
    rows are rarer than those with a neighbour up to twice as far, so only the excess counts. Exact repeats, and
    rows of one source, are left to their own rules. It is a warning when `warning_share` of the rows are copies,
    unless a probe gains nothing from them. Looser copies, and clouds of dozens, are a warning if they share their
    label and keeping them together loses 0.15 of the target's variation.
    In a panel, only a row of the same member and period can be a copy.
    Texts are near duplicates when their five-character shingles, boilerplate aside, have a Jaccard similarity of
    65%. They are found among all rows by MinHash. Images are near duplicates when their fine detail agrees, though one
    is resized, recompressed, brightened, slightly cropped or mirrored.

    ## What to do
    Keep near duplicates together in every split.

    ## When to ignore it
    New rows will lie as close to old ones in use.
    """
    copies = list(_of_contents(data, warning_share)) if identifying_contents(data) else []
    yield from copies
    if not copies and compared_as_points(data):
        yield from _loose(data) or _of_points(data, warning_share)


def _loose(data: Dataset) -> list[Finding]:
    """Neighbours in a series, or of one source, are left to those rules."""
    with suppress(Skip):
        if data.target is None or not (copies := loose_copies(data)) or known_sources(data):
            return []
        if series_key(data) or order_inflates(data):
            return []
        found = find_near_duplicates(data)
        share = 1 - (copies.clusters.max() + 1) / len(copies.clusters)
        message = f"About {words.percent(share)} of rows are near duplicates of another row, and share its label."
        rows, impact = share * data.train.rows, copies.experiment.impact(*_WHEN)
        return [
            near_duplicate_finding(
                data, found, copies.near, message, {"of the rows": share}, warned=True, rows=rows, impact=impact
            )
        ]
    return []


def _of_contents(data: Dataset, warning_share: float) -> Iterator[Finding]:
    found = find_near_duplicate_contents(data)
    near = found.near
    for grouping in known_sources(data) if near.any() and not found.of_images else ():
        near = near & ~same_source(data, found, grouping)
    share = _copy_share(near, found.nearest)
    if share < LEAST_TEXT_SHARE:
        return
    warned, damage = share >= warning_share, None
    if warned and data.target:
        sample, places = found.probe_sample(data)
        damage = kept_together(data, sample, dense_codes(found.clusters[places])).impact(*_WHEN)
    message = f"About {words.percent(share)} of rows {found.relation} of another, and are no exact copies."
    rows = share * repeats(data).inputs
    yield near_duplicate_finding(
        data, found, near, message, {"of the rows": share}, warned=warned, rows=rows, impact=damage
    )


def _of_points(data: Dataset, warning_share: float) -> Iterator[Finding]:
    found = find_near_duplicates(data)
    if found.crowded:
        raise Skip("too few independent columns to distinguish copies from neighbours")
    near, beside = found.near, (found.closeness >= NEAR) & (found.closeness < 2 * NEAR)
    if not _is_significant(int(near.sum()), int(beside.sum())):
        return
    if not has_measurements(data) or is_coarse(data):
        raise Skip("the columns have so few values that rows lie close by chance")
    for grouping in known_sources(data):
        keys = grouping.keys(found.sample)
        near = near & ((keys != keys[found.nearest]) | (keys == 0))
    if member := series_key(data):
        keys = member.keys(found.sample) + found.sample.hashes(data.time.column)
        near = near & (keys == keys[found.nearest])
    if not _is_significant(int(near.sum()), int(beside.sum())):
        return
    share = _copy_share(near, found.nearest)
    damage = kept_together(data, found.sample, found.clusters).impact(*_WHEN) if share >= warning_share else None
    # Unrelated rows can lie close by design, and then their labels are no more alike than their neighbours'.
    harmless = damage is not None and damage.apparent - damage.corrected < LEAST_HARM * _noise_ratio(found.sample)
    message = f"About {words.percent(share)} of rows are near duplicates of another row, though not exact ones."
    warned, rows = share >= warning_share and not harmless, share * data.train.rows
    yield near_duplicate_finding(
        data, found, near, message, {"of the rows": share}, warned=warned, rows=rows, impact=damage
    )


def _noise_ratio(sample: Batch) -> float:
    """How many times as far a score moves by chance as it does on a full sample."""
    return math.sqrt(max(MODEL_ROWS / len(sample), 1))


def _copy_share(near: Mask, nearest: Ints) -> float:
    # Of two rows that are each other's nearest, only one is the copy.
    mutual = nearest[nearest] == np.arange(len(near))
    return float((near.sum() - (near & mutual).sum() / 2) / max(len(near), 1))


def _is_significant(near: int, beside: int) -> bool:
    # Rows come in pairs, which doubles the variance of each count.
    return bool(near - beside > critical_z() * np.sqrt(2 * (near + beside)))
