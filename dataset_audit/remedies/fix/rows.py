"""Repairs to training rows: which go, which get another label, what each weighs, and which are added."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.duplicates.exact import (
    commonness,
    conflicts_by_chance,
    overlap,
    overlap_by_chance,
    repeats,
    repeats_by_chance,
)
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.labels.issues import label_issues
from dataset_audit.data.table import Table
from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding
from dataset_audit.remedies.auditing import Audit, require_label
from dataset_audit.remedies.fix.columns import real_names
from dataset_audit.remedies.fix.pseudo_labels import self_train
from dataset_audit.remedies.fix.resampling import NewRows, resample_rows
from dataset_audit.remedies.fix.weights import weigh
from dataset_audit.remedies.graph import propagated, why_not_propagate
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.steps import (
    DropConflicts,
    DropDuplicates,
    DropLabelIssues,
    DropOverlap,
    PseudoLabel,
    Relabel,
    Resample,
    Reweight,
    Step,
)
from dataset_audit.rule import Skip
from dataset_audit.stats.weights import effective_rows
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask


@dataclass(eq=False)
class RowRepairs:
    """Arrays have one value for each of `rows`. `fates` indexes `reasons`, whose first stands for a row that stays.

    `labels` are class numbers or values, as they will be written. `confidence` is NaN but for rows whose label changed.
    """

    audit: Audit
    rows: Rows
    labels: Floats | None
    fates: Ints
    confidence: Floats
    pseudo: Mask | None = None
    weights: Floats | None = None
    new: NewRows | None = None
    reasons: list[str] = field(default_factory=lambda: [""])
    notes: list[str] = field(default_factory=list)

    @classmethod
    def plan(cls, audit: Audit, steps: Sequence[Step]) -> RowRepairs:
        data = audit.data
        rows = Rows(data, [data.train])
        labels = rows.gather(data.target.values) if data.target else None
        repairs = cls(audit, rows, labels, np.zeros(len(rows), np.int8), np.full(len(rows), np.nan, np.float32))
        try:
            for step in steps:
                repairs._apply(step)
                if not repairs.kept.any():
                    raise AuditError("no training row would remain")
        except Skip as skip:
            raise AuditError(f"the repair cannot be made: {skip.reason}") from None
        return repairs

    @property
    def kept(self) -> Mask:
        kept: Mask = self.fates == 0
        return kept

    @property
    def final_positions(self) -> Ints:
        """For each row to be written: its position, or its donor's."""
        return np.concatenate([np.flatnonzero(self.kept), (self.new or NewRows()).donors])

    def _drop(self, dropped: Mask, reason: str) -> None:
        dropped = dropped & self.kept
        self.fates[dropped] = len(self.reasons)
        self.reasons.append(reason)
        self.notes.append(f"Dropped {words.counted(dropped.sum(), 'row')}: {reason}.")

    def _apply(self, step: Step) -> None:
        data = self.audit.data
        match step:
            case DropOverlap():
                if not data.held_out:
                    raise AuditError("--drop-overlap needs a test set")
                for finding in self._calling_for(step, "train-test-overlap"):
                    table = next(table for table in data.held_out if table.name == finding.dataset)
                    copied, originals = overlap(data, table)
                    # Only the rows that are no copies can match by chance.
                    expected = overlap_by_chance(data, table)
                    by_chance = expected * (table.rows - copied.count) / (table.rows - expected)
                    rare = self._beyond_chance(table, copied.ids, by_chance / copied.count)
                    self._drop(self.rows.mask(originals.ids) & rare, f"also in {table.name}")
            case DropConflicts():
                require_label(data, "--drop-conflicts")
                if self._calling_for(step, "conflicting-labels"):
                    ids = repeats(data).conflicts.ids
                    rare = self._beyond_chance(data.train, ids, conflicts_by_chance(data))
                    self._drop(self.rows.mask(ids) & rare, "the same inputs have another label")
            case DropDuplicates() if self._calling_for(step, "duplicate-rows"):
                ids = repeats(data).copies.ids
                rare = self._beyond_chance(data.train, ids, repeats_by_chance(data)[0] / len(ids))
                self._drop(self.rows.mask(ids) & rare, "the same as an earlier row")
            case DropLabelIssues() | Relabel():
                require_label(data, f"--{step.flag}".replace("_", "-"))
                label_issues(data)  # Raises where the rule would be skipped.
                # Classes that could be true are never listed. A listed value may be true, unless the finding says not.
                is_listed = data.label.classes and any(finding.rows for finding in self.audit.findings("label-noise"))
                if is_listed or self._calling_for(step, "label-noise"):
                    self._treat_label_issues(relabel=step == Relabel())
            case PseudoLabel(confidence):
                self._pseudo_label(confidence)
            case Resample(method):
                self._resample(method)
            case Reweight(kind, by):
                self._weigh(kind, real_names(data, by))

    def _calling_for(self, step: Step, rule: str) -> list[Finding]:
        found = [finding for finding, _ in self.audit.calling_for(type(step), rule)]
        if not found:
            self.notes.append(f"--{step.flag} changed nothing: no finding of {rule} calls for it.".replace("_", "-"))
        return found

    def _beyond_chance(self, table: Table, matched: Ints, chance_share: float) -> Mask:
        """The training rows that are rarer than the commonest `chance_share` of a table's matched rows."""
        data, spared = self.audit.data, int(chance_share * len(matched))
        if not spared:
            return np.ones(len(self.rows), bool)
        of_rows, own = commonness(data, identity(data, table)), Rows(data, [table])
        # Equal rows go or stay together, so those at the limit stay only if most of them lie within it.
        levels, counts = np.unique(-own.gather(of_rows)[own.positions(matched)], return_counts=True)
        common = levels[np.cumsum(counts) - counts / 2 <= spared]
        if len(common):
            self.notes.append(f"Chance explains about {spared:,} of the matches, so the commonest rows stay.")
        return np.asarray(-self.rows.gather(of_rows) > common.max(initial=-np.inf))

    def _treat_label_issues(self, *, relabel: bool) -> None:
        label, issues = self.rows.data.label, label_issues(self.rows.data)
        if not relabel:
            self._drop(self.rows.mask(issues.ids), "the label is probably wrong")
            return
        assert self.labels is not None
        positions = self.rows.positions(issues.ids)
        self.labels[positions] = [
            label.classes.index(text) if label.classes else float(text) for text in issues.suggestions
        ]
        self.confidence[positions] = issues.scores
        self.notes.append(f"Relabelled {words.counted(self.kept[positions].sum(), 'row')}, as a model suggests.")

    def _pseudo_label(self, least: float) -> None:
        require_label(self.rows.data, "--pseudo-label", classes=True)
        assert self.labels is not None
        unlabelled = np.isnan(self.labels)
        known, asked = np.flatnonzero(self.kept & ~unlabelled), np.flatnonzero(self.kept & unlabelled)
        self.pseudo = np.zeros(len(self.rows), bool)
        if len(asked):
            chances = self._chances(self.labels, known, asked, least)
            sure = chances.max(axis=1) >= least
            self.labels[asked[sure]], self.confidence[asked[sure]] = (
                chances[sure].argmax(axis=1),
                chances[sure].max(axis=1),
            )
            self.pseudo[asked[sure]] = True
        self.notes.append(
            f"A model labelled {self.pseudo.sum():,} of {words.counted(len(asked), 'unlabelled row')}, with a "
            f"confidence of {least:g} or more; any others stay unlabelled."
        )

    def _chances(self, labels: Floats, known: Ints, asked: Ints, least: float) -> Floats:
        if self.rows.data.settings.edges is not None:
            doubt = why_not_propagate(self.rows.data)
            self.notes.append(
                f"The edges were not used: {doubt}." if doubt else "Labels were propagated along the edges."
            )
            if not doubt:
                return propagated(self.rows, labels, known, asked)
        return self_train(self.audit, self.rows, labels, known, asked, least)

    def _resample(self, method: str) -> None:
        require_label(self.rows.data, "--resample", classes=True)
        assert self.labels is not None
        labelled = self.kept & ~np.isnan(self.labels)
        positions = np.flatnonzero(labelled)
        kept, new = resample_rows(self.rows, method, positions, self.labels[positions].astype(np.intp))
        if len(new.donors):
            self.new = new
            self.notes.append(
                f"Added {words.counted(len(new.donors), 'row')} by {method}, at the end, and marked them."
            )
        else:
            labelled[kept] = False
            self._drop(labelled, f"resampled by {method}")
        self._correct(self._class_shares(self.final_positions) / np.maximum(self._class_shares(positions), 1e-300))
        if method not in ("random-under", "random-over"):
            self.notes.append(f"That correction is rough, since {method} changes more than the classes' shares.")

    def _weigh(self, kind: str, by: tuple[str, ...]) -> None:
        data, positions = self.rows.data, np.flatnonzero(self.kept)
        self.weights, purpose = weigh(self.audit, self.rows, kind, by, self.labels, self.kept)
        worth = effective_rows(self.weights[positions])
        self.notes.append(f"Weighted the rows so that {purpose}.")
        self.notes.append(
            f"The effective sample size is {words.counted(worth, 'row')} ({words.percent(worth / len(positions))})."
        )
        if kind == "class" and data.label.classes:
            shares = self._class_shares(positions, self.weights[positions])
            self._correct(shares / np.maximum(self._class_shares(positions), 1e-300))
        elif kind in ("class", "decorrelate"):
            self.notes.append("Predictions will follow the weighted data, and no one factor corrects them.")
        else:
            self.notes.append("Predicted probabilities need no correction, since the weights do not use the label.")

    def _class_shares(self, positions: Ints, weights: Floats | None = None) -> Floats:
        assert self.labels is not None
        classes = len(self.rows.data.label.classes)
        codes = np.nan_to_num(self.labels[positions], nan=classes).astype(np.intp)
        totals = np.bincount(codes, weights, classes + 1)[:classes]
        shares: Floats = totals / totals.sum()
        return shares

    def _correct(self, factors: Floats) -> None:
        """`factors` say how much commoner each class has become."""
        label, names = self.rows.data.label, privacy.class_names(self.rows.data)
        if len(factors) == 2 and factors.all():
            odds = factors[1 - label.positive] / factors[label.positive]
            advice = f"multiply the predicted odds of {names[label.positive]} by {odds:.4g}"
        else:
            named = (f"{name} by {factor:.4g}" for name, factor in zip(names, factors, strict=True) if factor)
            advice = f"divide those of {words.listed(named, 100)}, and scale them to add up to 1"
        self.notes.append(f"To get true probabilities, {advice}.")
