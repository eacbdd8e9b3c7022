"""fg-data-profiling (ydata-profiling): default ProfileReport, .compare() with --test. Every alert is a "warn".
It has no target or group notion. --time is parsed as a datetime."""

import common
from common import finding


def audit(train, test, a):
    from data_profiling import ProfileReport

    kw = {}
    if not a.html:  # the n^2 scatter plots feed no alert
        kw["interactions"] = {"continuous": False}
    reports = {
        n: ProfileReport(d, title=n, progress_bar=False, **kw)
        for n, d in (("train", train), ("test", test))
        if d is not None
    }
    out = []
    for name, rep in reports.items():
        for al in rep.get_description().alerts:
            cols = [al.column_name] if al.column_name else []
            if al.alert_type.name == "HIGH_CORRELATION":
                cols += list(al.values["fields"])
            out.append(finding(al.alert_type.name, "warn", cols, f"[{name}] {al}"))
    if a.html:
        (reports["train"].compare(reports["test"]) if test is not None else reports["train"]).to_file(a.html)
    return out


common.main(audit)
