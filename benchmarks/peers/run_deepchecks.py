"""deepchecks: data_integrity (train) + train_test_validation. --group -> index_name, --time -> datetime_name."""

import re
from pathlib import Path

import common
from common import finding


def audit(train, test, a):
    from deepchecks.core import CheckFailure, SuiteResult
    from deepchecks.core.errors import DeepchecksBaseError
    from deepchecks.tabular import Dataset
    from deepchecks.tabular.suites import data_integrity, train_test_validation

    feats, cats, _ = common.column_roles(train, a)
    y = train[a.target]
    kind = ("binary" if y.nunique() == 2 else "multiclass") if common.is_classification(y) else "regression"

    def ds(df):
        return Dataset(
            df,
            label=a.target,
            features=feats,
            cat_features=cats,
            label_type=kind,
            index_name=a.group,
            datetime_name=a.time,
        )

    results = list(data_integrity().run(ds(train), with_display=bool(a.html)).results)
    if test is not None:
        results += train_test_validation().run(ds(train), ds(test), with_display=bool(a.html)).results
    out = []
    for r in results:
        if isinstance(r, CheckFailure):
            # "no index/datetime defined" or "irrelevant for regression" is a skip, not an error
            if not (
                isinstance(r.exception, DeepchecksBaseError)
                and re.search("contain an index|contain a datetime|irrelevant", str(r.exception), re.I)
            ):
                out.append(finding(type(r.check).__name__, "error", [], f"{type(r.exception).__name__}: {r.exception}"))
            continue
        name = type(r.check).__name__
        for c in r.conditions_results:
            status = c.category.name.lower()
            if status != "pass":
                cols = [x for x in train.columns if f"'{x}'" in c.details or f'"{x}"' in c.details]
                if name == "FeatureDrift":  # the condition text names only the worst column of each kind
                    cols = [k for k, v in r.value.items() if (v["Drift score"] or 0) >= 0.2]
                cols = cols or {
                    "IndexTrainTestLeakage": [a.group],
                    "LabelDrift": [a.target],
                    "DateTrainTestLeakageOverlap": [a.time],
                    "DateTrainTestLeakageDuplicates": [a.time],
                }.get(name, [])
                out.append(finding(name, status, cols, f"{c.name}: {c.details}"))
    if a.html:
        Path(a.html).unlink(missing_ok=True)  # deepchecks never overwrites: it would write "x (1).html"
        SuiteResult("Data integrity + train/test validation", results).save_as_html(a.html)
    return out


common.main(audit)
