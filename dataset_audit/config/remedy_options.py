"""The keywords of `split`, `fix` and `compare`, and the check of their values. The command line's help imports this."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dataset_audit.config.jobs import Job, job_for
from dataset_audit.config.options import CHECKS, Check, flag, is_number, one_of, path, refusal, several, whole
from dataset_audit.errors import unknown

WEIGHTS = ("class", "subgroup", "decorrelate", "shift", "recency")
UNDER_SAMPLERS = ("random-under", "tomek", "condensed", "one-sided", "neighbourhood-cleaning", "near-miss")
RESAMPLERS = (*UNDER_SAMPLERS, "random-over", "smote", "adasyn", "asmo")
MODELS = (
    *("linear", "boosted", "discriminant", "naive-bayes", "svm", "mlp", "bagged-trees", "random-forest"),
    *("adaboost", "rusboost", "voting", "stacking"),
)
METRICS = ("error", "recall", "f1", "auc", "log-loss", "r2", "mae")
COMPARISON_FORMATS = ("text", "json", "html")
MOST_FOLDS = 50
MOST_REPEATS = 1_000


def _share(key: str, value: Any) -> float:
    if not is_number(value) or not 0 < value < 1:
        raise refusal(key, "a number between 0 and 1", value)
    return float(value)


def _listed(*choices: str) -> Check:
    """Several choices, also with commas between them, or `all`."""

    def check(key: str, value: object) -> tuple[str, ...]:
        names = CHECKS["select"](key, value)
        return choices if "all" in names else several(one_of(*choices))(key, dict.fromkeys(names).keys())

    return check


_WRITING: Mapping[str, Check] = {"out": path, "force": flag}
_SPLITTING: Mapping[str, Check] = {"test_size": _share, "gap": lambda key, value: value}
SPLIT: Mapping[str, Check] = {**_WRITING, **_SPLITTING, "folds": whole(2, MOST_FOLDS)}
FIX: Mapping[str, Check] = {
    **_WRITING,
    **dict.fromkeys(["drop_duplicates", "drop_overlap", "drop_conflicts", "drop_leaks"], flag),
    **dict.fromkeys(["blank_missing", "unify_spellings", "drop_suspects", "relabel"], flag),
    **dict.fromkeys(["drop", "by"], CHECKS["exclude"]),
    "test_out": path,
    "pseudo_label": _share,
    "weights": one_of(*WEIGHTS),
    "resample": one_of(*RESAMPLERS),
}
COMPARE: Mapping[str, Check] = {
    **_SPLITTING,
    "repeats": whole(2, MOST_REPEATS),
    "models": _listed(*MODELS),
    "resample": _listed(*RESAMPLERS),
    "metric": one_of(*METRICS),
}


def job_and_options(train: object, keywords: Mapping[str, Any], own: Mapping[str, Check]) -> tuple[Job, dict[str, Any]]:
    """The table's job, from the audit's keywords and the config, and those of a command's `own` that were given."""
    shared, options = {}, {}
    for key, value in keywords.items():
        if key not in own and key not in CHECKS:
            raise unknown("keyword", key, [*own, *CHECKS])
        if key not in own:
            shared[key] = value
        elif value is not None and not (isinstance(value, tuple) and not value):
            options[key] = own[key](key, value)
    return job_for(train, shared), options
