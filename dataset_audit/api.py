"""`audit`: the one way in, for Python and for the command line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dataset_audit.config.jobs import Job, job_for
from dataset_audit.config.options import with_keywords
from dataset_audit.config.settings import CHECK
from dataset_audit.engine import catalog, gate
from dataset_audit.engine.baseline import Accepted, read_baseline, write_baseline
from dataset_audit.engine.verdict import Verdict
from dataset_audit.errors import AuditError
from dataset_audit.reporting.progress import progress_bar
from dataset_audit.reporting.report import Report
from dataset_audit.utils.progress import Progress
lazy from dataset_audit.engine.conclusion import concluded
lazy from dataset_audit.engine.run import run


@with_keywords(CHECK)
def audit(train: object, test: object | None = None, **options: Any) -> Report:
    """Audit a table, given as a path or a data frame, and perhaps its test set.

    Keywords mirror the options of the `audit` command and win over the nearest config; `config=False` reads none.
    Raises AuditError for bad input. Frames are never changed.

    >>> import pandas as pd
    >>> from dataset_audit import audit
    >>> visits = pd.DataFrame({"age": range(200), "ill": [0, 1] * 100, "bill": ["none", "sent"] * 100})
    >>> [finding.columns for finding in audit(visits, target="ill", select="target-leakage").findings]
    [('bill',)]
    >>> audit(visits, target="ill", exclude="bill", select="target-leakage").passed
    True
    """
    with progress_bar() as progress:
        return run_jobs([job_for(train, {**options, "test": test})], progress)


def run_jobs(jobs: Sequence[Job], progress: Progress | None = None) -> Report:
    """Audit each table in turn. Baselines are read first, and written only once every audit is complete.

    Of several tables, one that cannot be audited does not hide the findings of the others.
    """
    baselines: dict[Path, dict[str, tuple[Accepted, ...]]] = {}
    for job in jobs:
        if file := job.policy.baseline:
            baselines[file] = read_baseline(file, to_update=job.policy.update_baseline)

    verdicts = []
    for job in jobs:
        try:
            verdict = _verdict(job, progress)
        except AuditError as error:
            if len(jobs) == 1:
                raise
            verdicts.append(gate.refused(job, error))
            continue
        if file := job.policy.baseline:
            tables, name = baselines[file], gate.table_name(job, file.parent)
            if job.policy.update_baseline:
                tables[name] = gate.accept(verdict, tables.get(name, ()))
            verdict = gate.against_baseline(verdict, tables.get(name))
        verdicts.append(verdict)

    if jobs[0].policy.update_baseline:
        if problems := [problem for verdict in verdicts for problem in verdict.problems]:
            raise AuditError(f"the baseline was not updated, because {problems[0]}")
        for file, tables in baselines.items():
            write_baseline(file, tables)
    return Report(tuple(verdicts), inputs=tuple(path for job in jobs for path in job.inputs))


def _verdict(job: Job, progress: Progress | None) -> Verdict:

    rules = catalog.discover(job.rule_files)
    gate.check_against_rules(job, rules)
    conclude = partial(concluded, job, rules)
    return gate.apply_policy(
        job,
        run(job.train, job.test, job.settings, rules=rules, progress=progress, valid=job.valid, conclude=conclude),
        rules,
    )
