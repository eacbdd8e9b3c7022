"""evidently: DataSummaryPreset (+ DataDriftPreset with --test), include_tests=True. train = reference, test = current.
--group -> id_column, --time -> timestamp."""

import common
from common import finding


def audit(train, test, a):
    from evidently import DataDefinition, Dataset, Report
    from evidently.presets import DataDriftPreset, DataSummaryPreset

    _, cats, nums = common.column_roles(train, a)
    (cats if common.is_classification(train[a.target]) else nums).append(a.target)

    def ds(df):
        return Dataset.from_pandas(
            df,
            data_definition=DataDefinition(
                id_column=a.group, timestamp=a.time, numerical_columns=nums, categorical_columns=cats
            ),
        )

    if test is None:
        snap = Report([DataSummaryPreset()], include_tests=True).run(ds(train))
    else:
        snap = Report([DataSummaryPreset(), DataDriftPreset()], include_tests=True).run(ds(test), ds(train))
    tests = snap.dict()["tests"]
    out = []
    for t in tests:
        status = {"FAIL": "fail", "WARNING": "warn", "ERROR": "error"}.get(getattr(t["status"], "value", t["status"]))
        if status:
            params = t["metric_config"]["params"]
            out.append(
                finding(
                    params["type"].split(":")[-1],
                    status,
                    [params["column"]] if "column" in params else [],
                    t["description"],
                )
            )
    print(f"{len(tests)} tests run")
    if a.html:
        snap.save_html(a.html)
    return out


common.main(audit)
