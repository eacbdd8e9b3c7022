"""Repairs to training rows: which go, which get another label, what each weighs, and which are added."""

from collections.abc import Sequence

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.duplicates import exact
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.duplicates.synthetic import synthetic_ids
from dataset_audit.analysis.labels.issues import label_issues
from dataset_audit.analysis.text.containment import contained
from dataset_audit.data.table import Table
from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding
from dataset_audit.remedies import steps
from dataset_audit.remedies.auditing import Audit, require_label
from dataset_audit.remedies.fix.columns import real_names
from dataset_audit.remedies.fix.pseudo_labels import propagated, self_train, why_not_propagate
from dataset_audit.remedies.fix.resampling import NewRows, resample_rows
from dataset_audit.remedies.fix.weights import weigh
from dataset_audit.remedies.resamplers import RANDOM_SAMPLERS
from dataset_audit.remedies.rows import Rows
from dataset_audit.rule import Skip
from dataset_audit.stats.weights import effective_rows
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask


class RowRepairs:
    """Arrays have one value for each of `rows`. `fates` indexes `reasons`, and is 0 for a row that stays.

    `labels` are class numbers or values, as they will be written. `confidence` is NaN but for rows whose label changed.
    """

    pseudo: Mask | None = None
    weights: Floats | None = None
    new: NewRows | None = None

    def __init__(self, audit: Audit, plan: Sequence[steps.Step]) -> None:
        self.audit, self.data = audit, audit.data
        self.rows = Rows(self.data, [self.data.train])
        self.labels = self.rows.labels()
        self.fates = np.zeros(len(self.rows), np.int8)
        self.confidence = np.full(len(self.rows), np.nan, np.float32)
        self.reasons = [""]
        self.notes: list[str] = []
        try:
            for step in plan:
                self._apply(step)
                if not self.kept.any():
                    raise AuditError("no training row would remain")
        except Skip as skip:
            raise AuditError(f"the repair cannot be made: {skip.reason}") from None

    @property
    def kept(self) -> Mask:
        return np.asarray(self.fates == 0)

    @property
    def final_positions(self) -> Ints:
        """For each row to be written: its position, or its donor's."""
        kept = np.flatnonzero(self.kept)
        return np.concatenate([kept, self.new.donors]) if self.new else kept

    def _drop(self, dropped: Mask, reason: str) -> None:
        dropped = dropped & self.kept
        self.fates[dropped] = len(self.reasons)
        self.reasons.append(reason)
        self.notes.append(f"Dropped {words.counted(int(dropped.sum()), 'row')}: {reason}.")

    def _apply(self, step: steps.Step) -> None:
        data = self.data
        match step:
            case steps.DropSynthetic() if self._calling_for(step, "synthetic-rows"):
                self._drop(self.rows.mask(synthetic_ids(data)), "interpolated between other rows")
            case steps.DropUnusable():
                self._drop(self.rows.mask(self.audit.unusable(data.train)), "no model can be trained on it")
            case steps.DropOverlap():
                if not data.held_out:
                    raise AuditError("--drop-overlap needs a test set")
                for finding in self._calling_for(step, "train-test-overlap"):
                    table = next(table for table in data.held_out if table.name == finding.dataset)
                    if finding.subject == "contained":
                        self._drop(
                            self.rows.mask(contained(data.comparable, table).originals), f"holds a text of {table.name}"
                        )
                        continue
                    copied, originals, _ = exact.overlap(data, table)
                    # Only the rows that are no copies can match by chance.
                    expected = exact.overlap_by_chance(data, table)
                    by_chance = expected * (table.rows - copied.count) / (table.rows - expected)
                    rare = self._beyond_chance(table, copied.ids, by_chance / copied.count)
                    self._drop(self.rows.mask(originals.ids) & rare, f"also in {table.name}")
            case steps.DropConflicts():
                require_label(data, "--drop-conflicts")
                if self._calling_for(step, "conflicting-labels"):
                    ids = exact.repeats(data).conflicts.ids
                    rare = self._beyond_chance(data.train, ids, exact.conflicts_by_chance(data))
                    self._drop(self.rows.mask(ids) & rare, "the same inputs have another label")
            case steps.DropDuplicates() if self._calling_for(step, "duplicate-rows"):
                ids = exact.repeats(data).copies.ids
                rare = self._beyond_chance(data.train, ids, exact.repeats_by_chance(data)[0] / len(ids))
                self._drop(self.rows.mask(ids) & rare, "the same as an earlier row")
            case steps.DropLabelIssues() | steps.Relabel():
                require_label(data, f"--{step.flag}".replace("_", "-"))
                label_issues(data)  # Raises where the rule would be skipped.
                # A listed class is safe to repair. A listed number may be true, unless the finding calls for the step.
                is_listed = data.label.classes and any(finding.rows for finding in self.audit.findings("label-noise"))
                if is_listed or self._calling_for(step, "label-noise"):
                    self._treat_label_issues(relabel=step == steps.Relabel())
            case steps.PseudoLabel(confidence):
                self._pseudo_label(confidence)
            case steps.Resample(method):
                self._resample(method)
            case steps.Reweight(kind, by):
                self._weigh(kind, real_names(data, by))

    def _calling_for(self, step: steps.Step, rule: str) -> list[Finding]:
        found = [finding for finding, _ in self.audit.calling_for(type(step), rule)]
        if not found:
            self.notes.append(f"--{step.flag} changed nothing: no finding of {rule} calls for it.".replace("_", "-"))
        return found

    def _beyond_chance(self, table: Table, matched: Ints, chance_share: float) -> Mask:
        """The training rows that are rarer than the commonest `chance_share` of a table's matched rows."""
        data, spared = self.data, int(chance_share * len(matched))
        if not spared:
            return np.ones(len(self.rows), bool)
        of_rows, own = exact.log_probability(data, identity(data, table)), Rows(data, [table])
        # Equal rows go or stay together, so those at the limit stay only if most of them lie within it.
        levels, counts = np.unique(-own.gather(of_rows)[own.positions(matched)], return_counts=True)
        common = levels[np.cumsum(counts) - counts / 2 <= spared]
        if len(common):
            self.notes.append(f"Chance explains about {spared:,} of the matches, so the commonest rows stay.")
        return np.asarray(-self.rows.gather(of_rows) > common.max(initial=-np.inf))

    def _treat_label_issues(self, *, relabel: bool) -> None:
        label, issues = self.data.label, label_issues(self.data)
        if not relabel:
            self._drop(self.rows.mask(issues.ids), "the label is probably wrong")
            return
        positions = self.rows.positions(issues.ids)
        self.labels[positions] = [
            label.classes.index(text) if label.classes else float(text) for text in issues.suggestions
        ]
        self.confidence[positions] = issues.scores
        self.notes.append(f"Relabelled {words.counted(int(self.kept[positions].sum()), 'row')}, as a model suggests.")

    def _pseudo_label(self, least: float) -> None:
        require_label(self.data, "--pseudo-label", classes=True)
        unlabelled = np.isnan(self.labels)
        known, asked = np.flatnonzero(self.kept & ~unlabelled), np.flatnonzero(self.kept & unlabelled)
        self.pseudo = np.zeros(len(self.rows), bool)
        if len(asked):
            probabilities = self._probabilities(known, asked, least)
            sure = probabilities.max(axis=1) >= least
            self.labels[asked[sure]] = probabilities[sure].argmax(axis=1)
            self.confidence[asked[sure]] = probabilities[sure].max(axis=1)
            self.pseudo[asked[sure]] = True
        self.notes.append(
            f"A model labelled {self.pseudo.sum():,} of {words.counted(len(asked), 'unlabelled row')}, with a "
            f"confidence of {least:g} or more; any others stay unlabelled."
        )

    def _probabilities(self, known: Ints, asked: Ints, least: float) -> Floats:
        if self.data.settings.edges is not None:
            if not (doubt := why_not_propagate(self.data)):
                self.notes.append("Labels were propagated along the edges.")
                return propagated(self.rows, self.labels, known, asked)
            self.notes.append(f"The edges were not used: {doubt}.")
        return self_train(self.audit, self.rows, self.labels, known, asked, least)

    def _resample(self, method: str) -> None:
        require_label(self.data, "--resample", classes=True)
        labelled = self.kept & ~np.isnan(self.labels)
        positions = np.flatnonzero(labelled)
        kept, new = resample_rows(self.rows, method, positions, self.labels[positions].astype(np.intp))
        if len(new.donors):
            self.new = new
            self.notes.append(f"Appended {words.counted(len(new.donors), 'row')} by {method}, and marked them.")
        else:
            labelled[kept] = False
            self._drop(labelled, f"resampled by {method}")
        self._note_prior_correction(positions)
        if method not in RANDOM_SAMPLERS:
            self.notes.append(f"That correction is rough, since {method} changes more than the classes' shares.")

    def _weigh(self, kind: str, by: tuple[str, ...]) -> None:
        self.weights, purpose = weigh(self.audit, self.rows, kind, by, self.labels, self.kept)
        positions = np.flatnonzero(self.kept)
        effective = effective_rows(self.weights[positions])
        size = f"{words.counted(effective, 'row')} ({words.percent(effective / len(positions))})"
        self.notes += [f"Weighted the rows so that {purpose}.", f"The effective sample size is {size}."]
        if kind == "class" and self.data.label.classes:
            self._note_prior_correction(positions)
        elif kind in ("class", "decorrelate"):
            self.notes.append("Predictions will follow the weighted data, and no one factor corrects them.")
        else:
            self.notes.append("Predicted probabilities need no correction, since the weights do not use the label.")

    def _class_shares(self, positions: Ints, weights: Floats | None = None) -> Floats:
        classes = len(self.data.label.classes)
        codes = np.nan_to_num(self.labels[positions], nan=classes).astype(np.intp)
        totals = np.bincount(codes, None if weights is None else weights[positions], classes + 1)[:classes]
        return np.asarray(totals / totals.sum())

    def _note_prior_correction(self, before: Ints) -> None:
        """How to undo the change in the classes' shares since the rows were those at `before`, unweighted."""
        shares = self._class_shares(self.final_positions, self.weights)
        factors = shares / np.maximum(self._class_shares(before), 1e-300)
        label, names = self.data.label, privacy.class_names(self.data)
        if len(factors) == 2 and factors.all():
            odds = factors[1 - label.positive] / factors[label.positive]
            advice = f"multiply the predicted odds of {names[label.positive]} by {odds:.4g}"
        else:
            named = (f"{name} by {factor:.4g}" for name, factor in zip(names, factors, strict=True) if factor)
            advice = f"divide those of {words.listed(named, 100)}, and scale them to add up to 1"
        self.notes.append(f"To get true probabilities, {advice}.")
