"""Repairs to training rows: which go, which get another label, what each weighs, and which are added."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from dataset_audit.analysis.duplicates.exact import overlap, repeats
from dataset_audit.analysis.labels.issues import label_issues
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.remedies.auditing import require_label
from dataset_audit.remedies.fix.columns import real_names
from dataset_audit.remedies.fix.pseudo_labels import self_train
from dataset_audit.remedies.fix.recipe import Recipe
from dataset_audit.remedies.fix.resampling import NewRows, resample_rows
from dataset_audit.remedies.fix.weights import weigh
from dataset_audit.remedies.graph import propagated, why_not_propagate
from dataset_audit.remedies.rows import Rows
from dataset_audit.rule import Skip
from dataset_audit.stats.weights import effective_rows
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask


@dataclass(eq=False)
class RowRepairs:
    """Arrays have one value for each of `rows`. `fates` indexes `reasons`, whose first stands for a row that stays.

    `labels` are class numbers or values, as they will be written. `confidence` is NaN but for rows whose label changed.
    """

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
    def plan(cls, data: Dataset, recipe: Recipe) -> RowRepairs:
        rows = Rows(data, [data.train])
        labels = rows.gather(data.target.values) if data.target else None
        repairs = cls(rows, labels, np.zeros(len(rows), np.int8), np.full(len(rows), np.nan, np.float32))
        try:
            repairs._drop_copies(recipe)
            if recipe.drop_suspects or recipe.relabel:
                repairs._treat_suspects(relabel=recipe.relabel)
            if not repairs.kept.any():
                raise AuditError("no training row would remain")
            if recipe.pseudo_label:
                repairs._pseudo_label(recipe.pseudo_label)
            if recipe.resample:
                repairs._resample(recipe.resample)
            if recipe.weights:
                repairs._weigh(recipe.weights, real_names(data, recipe.by))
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

    def _drop_copies(self, recipe: Recipe) -> None:
        data = self.rows.data
        if recipe.drop_overlap:
            if not data.held_out:
                raise AuditError("--drop-overlap needs a test set")
            for table in data.held_out:
                self._drop(self.rows.mask(overlap(data, table)[1].ids), f"also in {table.name}")
        if recipe.drop_conflicts:
            require_label(data, "--drop-conflicts")
            self._drop(self.rows.mask(repeats(data).conflicts.ids), "the same inputs have another label")
        if recipe.drop_duplicates:
            self._drop(self.rows.mask(repeats(data).copies.ids), "the same as an earlier row")

    def _treat_suspects(self, *, relabel: bool) -> None:
        label = require_label(self.rows.data, "--relabel" if relabel else "--drop-suspects")
        suspects = label_issues(self.rows.data)
        if not relabel:
            self._drop(self.rows.mask(suspects.ids), "the label is probably wrong")
            return
        assert self.labels is not None
        positions = self.rows.positions(suspects.ids)
        self.labels[positions] = [
            label.classes.index(text) if label.classes else float(text) for text in suspects.suggestions
        ]
        self.confidence[positions] = suspects.scores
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
        return self_train(self.rows, labels, known, asked, least)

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
        self.weights, purpose = weigh(self.rows, kind, by, self.labels, self.kept)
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
        label = self.rows.data.label
        if len(factors) == 2 and factors.all():
            odds = factors[1 - label.positive] / factors[label.positive]
            advice = f"multiply the predicted odds of {label.classes[label.positive]} by {odds:.4g}"
        else:
            named = (f"{name} by {factor:.4g}" for name, factor in zip(label.classes, factors, strict=True) if factor)
            advice = f"divide those of {words.listed(named, 100)}, and scale them to add up to 1"
        self.notes.append(f"To get true probabilities, {advice}.")
