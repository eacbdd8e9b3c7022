"""cleanlab Datalab as in its tabular tutorial: one-hot + standardised features, Euclidean kNN graph, 5-fold
out-of-sample HistGradientBoosting predictions. Datalab has no train/test, group or time notion: with --test the
tables are concatenated (train first) and near-duplicate sets that span both are counted; --time sorts the rows so
that non_iid can see drift; --group is only kept out of the features. It has no HTML: --html wraps its text report."""

import contextlib
import html
import io
from pathlib import Path

import common
from common import finding


def audit(train, test, a):
    import numpy as np
    import pandas as pd
    from cleanlab import Datalab
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler

    df = train if test is None else pd.concat([train, test], ignore_index=True)
    df = df[df[a.target].notna()]
    if a.time:
        df = df.sort_values(a.time, kind="stable")
    in_test = np.asarray(df.index >= len(train))
    _, cats, nums = common.column_roles(df, a)
    parts = []
    if nums:  # kNN takes no NaN/inf: median-impute
        x = df[nums].replace([np.inf, -np.inf], np.nan)
        parts.append(StandardScaler().fit_transform(x.fillna(x.median()).fillna(0)))
    for c in cats:  # at most 100 levels a column, to keep the dense matrix small
        s = df[c].astype(object).fillna("<NA>").astype(str)
        parts.append(
            pd.get_dummies(s.where(s.isin(s.value_counts().index[:100]), "<other>"), drop_first=True).to_numpy(float)
        )
    X, y = np.hstack(parts), df[a.target].to_numpy()
    if common.is_classification(df[a.target]):
        y = np.unique(y.astype(str), return_inverse=True)[1]
        task, pred = (
            "classification",
            cross_val_predict(
                HistGradientBoostingClassifier(random_state=0),
                X,
                y,
                method="predict_proba",
                cv=StratifiedKFold(5, shuffle=True, random_state=0),
            ),
        )
    else:
        task, pred = (
            "regression",
            cross_val_predict(
                HistGradientBoostingRegressor(random_state=0), X, y, cv=KFold(5, shuffle=True, random_state=0)
            ),
        )
    knn = NearestNeighbors(n_neighbors=10, metric="euclidean").fit(X).kneighbors_graph(mode="distance")
    lab = Datalab({"y": y}, label_name="y", task=task)
    log = io.StringIO()
    with contextlib.redirect_stdout(log):
        # features too in classification (null check); in regression they would make Datalab fit its own model
        lab.find_issues(pred_probs=pred, knn_graph=knn, **({"features": X} if task == "classification" else {}))
    out = [finding("Datalab", "error", [], line) for line in log.getvalue().splitlines() if line.startswith("Error in")]
    for r in lab.get_issue_summary().itertuples():
        if r.num_issues:
            detail = f"{r.num_issues} of {len(df)} rows ({r.num_issues / len(df):.1%}); score {r.score:.3g}"
            if r.issue_type == "near_duplicate" and test is not None:
                sets = lab.get_issues("near_duplicate")["near_duplicate_sets"]
                n = sum(in_test[i] and any(not in_test[j] for j in s) for i, s in enumerate(sets))
                detail += f"; {n} test rows have a train twin (counted by this runner)"
            out.append(
                finding(
                    r.issue_type, "warn", [a.target] if r.issue_type in ("label", "class_imbalance") else [], detail
                )
            )
    if a.html:
        text = io.StringIO()
        with contextlib.redirect_stdout(text):
            lab.report()
        Path(a.html).write_text(f"<meta charset=utf-8><pre>{html.escape(text.getvalue())}</pre>")
    return out


common.main(audit)
