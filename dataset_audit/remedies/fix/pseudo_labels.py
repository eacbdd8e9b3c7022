"""Label the unlabelled training rows of which a model is sure."""

import warnings

import numpy as np

from dataset_audit.data.table import SAMPLE_ROWS
from dataset_audit.errors import AuditError
from dataset_audit.models.cross_validation import FEWEST_ROWS
from dataset_audit.models.encoding import Design
from dataset_audit.remedies.auditing import Audit
from dataset_audit.remedies.rows import Rows
from dataset_audit.utils.arrays import Floats, Ints

ROUNDS = 3
UNLABELLED = -1


def self_train(audit: Audit, rows: Rows, labels: Floats, known: Ints, asked: Ints, confidence: float) -> Floats:
    """The probability of each class for the rows at the positions `asked`, learnt from those `known`.

    A linear and a boosted model vote, since either alone is too sure of itself.
    """
    from sklearn.ensemble import VotingClassifier
    from sklearn.semi_supervised import SelfTrainingClassifier
    from threadpoolctl import threadpool_limits

    from dataset_audit.models.estimators import new_model

    data, rng = rows.data, rows.data.random("pseudo-labels")
    known, learnt_on = rng.permutation(known)[:SAMPLE_ROWS], rng.permutation(asked)[:SAMPLE_ROWS]
    if len(known) < FEWEST_ROWS or not np.ptp(labels[known]):
        raise AuditError(f"--pseudo-label needs at least {FEWEST_ROWS} labelled rows, of two classes")
    if not (columns := audit.features()):
        raise AuditError("there are no features to learn from")
    taught = Design.of(data, data.train.fetch(rows.ids[known]), columns)

    def matrices(positions: Ints) -> tuple[Floats, Floats]:
        unseen = Design.of(data, data.train.fetch(rows.ids[positions]), columns)
        return taught.fitted(labels[known], len(data.label.classes), unseen)

    voters = [(name, new_model(name, classifies=True, seed=data.settings.seed)) for name in ("linear", "boosted")]
    model = SelfTrainingClassifier(VotingClassifier(voters, voting="soft"), threshold=confidence, max_iter=ROUNDS)
    answers = np.r_[labels[known], np.full(len(learnt_on), UNLABELLED)].astype(np.intp)
    chances = np.zeros((len(asked), len(data.label.classes)))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        model.fit(np.vstack(matrices(learnt_on)), answers)
        for start in range(0, len(asked), SAMPLE_ROWS):
            some = slice(start, start + SAMPLE_ROWS)
            chances[some, model.classes_] = model.predict_proba(matrices(asked[some])[1])
    return chances
