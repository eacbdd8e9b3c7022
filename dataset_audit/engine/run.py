"""Run the rules on a dataset and gather what they find."""

import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from dataset_audit.analysis.sources.scenario import is_benchmark
from dataset_audit.config.commands import Frame, Invocation
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import open_dataset
from dataset_audit.engine import catalog, summaries
from dataset_audit.engine.causes import with_causes
from dataset_audit.engine.pictures import with_images
from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding, Results, RuleResult, Status
from dataset_audit.io.write.output_schema import suffix_like
from dataset_audit.rule import Role, Rule, Skip
from dataset_audit.utils.progress import Progress, no_progress
from dataset_audit.utils.threads import job_count, side_by_side

WIDE_TABLE_COLUMNS = 500


def run(
    train: object,
    test: object | None,
    settings: Settings,
    *,
    rules: Sequence[Rule] | None = None,
    progress: Progress | None = None,
    valid: object = None,
    conclude: Callable[[Dataset, Results], Results] | None = None,
) -> Results:
    """`conclude` may add to the results while the dataset is still open."""
    started = time.perf_counter()
    chosen = catalog.choose(catalog.discover() if rules is None else rules, settings)
    with open_dataset(train, test, settings, progress or no_progress, valid) as data:
        reading = time.perf_counter() - started
        results = run_rules(data, chosen, progress or no_progress)
        results = with_impacts(data, conclude(data, results) if conclude else results)
    seconds = time.perf_counter() - started
    return replace(results, seconds=seconds, timings={"reading": reading, "rules": seconds - reading})


def run_rules(data: Dataset, rules: Sequence[Rule], progress: Progress = no_progress) -> Results:
    """Run these rules on an open dataset."""
    jobs = job_count(data.settings.jobs)
    # A rule that waits for a shared analysis holds a thread but no core. On a wide table the work is many tiny
    # steps, and threads only hand the GIL back and forth.
    pool = ThreadPoolExecutor(1 if jobs == 1 or len(data.train.columns) > WIDE_TABLE_COLUMNS else 2 * jobs, "rule")
    try:
        outcomes = []
        for outcome in pool.map(lambda rule: _for_each_target(rule, data.comparable), rules):
            outcomes.append(outcome)
            progress("running rules", len(outcomes) / len(rules))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

    ran = tuple(result for result, _ in outcomes)
    findings = _ranked([finding for _, found in outcomes for finding in found], ran)
    invocation = invocation_of(data)
    findings = [_completed(finding, data, invocation) for finding in findings]
    return Results(
        datasets=tuple(summaries.describe(data, table) for table in data.tables),
        findings=with_causes(findings, data),
        rules=ran,
        task=data.target.task if data.target else None,
        notes=tuple(dict.fromkeys([*(note for each in data.inputs for note in each.notes), *data.schema.notes])),
        target_candidates=() if data.target else summaries.target_candidates(data),
        command=invocation.check_command(),
        seed=data.settings.seed,
    )


def with_impacts(data: Dataset, results: Results) -> Results:
    """Measure the impacts that are still to be measured, which needs the dataset open."""

    def measured(finding: Finding) -> Finding:
        return replace(finding, impact=finding.measure(), measure=None) if finding.measure else finding

    findings = side_by_side(measured, results.findings, data.settings.jobs)
    return replace(results, findings=tuple(_ranked(findings, results.rules)))


def _for_each_target(rule: Rule, data: Dataset) -> tuple[RuleResult, list[Finding]]:
    """A rule about labels reports on each target. Any other reports a fault once, as badly as any target suffers."""
    if len(data.targets) < 2:
        return _apply(rule, data)
    outcomes, findings = [_apply(rule, each) for each in data.by_target], dict[str, Finding]()
    for target, (_, found) in zip(data.targets, outcomes, strict=True):
        for finding in found:
            if rule.needs & {Role.TARGET, Role.LABELS}:
                lead = "" if target.column in finding.message else f"For {target.column}: "
                finding = replace(finding, target=target.column, message=lead + finding.message)
            earlier = findings.setdefault(finding.fingerprint, finding)
            findings[finding.fingerprint] = max(earlier, finding, key=lambda each: each.severity.rank)
    order = (Status.CRASHED, Status.FOUND, Status.PASSED, Status.SKIPPED)
    result = min((result for result, _ in outcomes), key=lambda result: order.index(result.status))
    return replace(result, seconds=sum(each.seconds for each, _ in outcomes)), list(findings.values())


def _apply(rule: Rule, data: Dataset) -> tuple[RuleResult, list[Finding]]:
    started = time.perf_counter()
    findings: list[Finding] = []
    status, reason, hint = Status.PASSED, None, None
    try:
        for role in Role:
            if role in rule.needs and not data.has(role):
                if role is Role.TEST and data.benchmarks:
                    raise Skip("the benchmark has other columns")
                is_several = role is Role.TARGET and data.has(Role.LABELS)
                raise (
                    Skip("a row has several labels")
                    if is_several
                    else Skip(*(Role.TARGET if role is Role.LABELS else role).value)
                )
        for finding in rule.check(data, **data.settings.rule_options.get(rule.name, {})):
            findings.append(replace(finding, rule=rule.name))
    except Skip as skip:
        status, reason, hint = Status.SKIPPED, skip.reason, skip.hint
    except AuditError:
        raise
    except BaseException as error:  # A panic or a call of sys.exit must not become the exit status.
        place = traceback.extract_tb(error.__traceback__)[-1]
        status = Status.CRASHED
        reason = f"{type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno})"
    if findings and status is not Status.CRASHED:
        status, reason, hint = Status.FOUND, None, None
    seconds = time.perf_counter() - started
    return RuleResult(rule.name, rule.family, rule.manual, status, reason, hint, seconds), findings


def invocation_of(data: Dataset) -> Invocation:
    own = data.train.input
    others = {table.name: table.input for table in data.held_out if table.input is not own}
    given = {name: each.path or Frame(name) for name, each in others.items() if not each.is_implied}
    is_one_file = [file.label for file in own.files] == [own.path] or own.path == "-"
    return Invocation(
        own.path or Frame("train"),
        given.get("test"),
        data.settings,
        is_benchmark(data),
        given.get("valid"),
        tuple(name for name in others if name not in given),
        None if is_one_file else suffix_like(own),
    )


def _completed(finding: Finding, data: Dataset, invocation: Invocation) -> Finding:
    shown = [row for row in finding.rows if row.dataset == finding.rows[0].dataset][: data.settings.examples]
    return replace(
        with_images(finding, data.comparable),
        remedies=tuple(map(invocation.with_code, finding.remedies)),
        examples=summaries.example_rows(data, shown, finding.columns) if shown else None,
    )


def _ranked(findings: Sequence[Finding], rules: Sequence[RuleResult]) -> list[Finding]:
    """By severity, then by measured damage, then by family. Ties keep each rule's own order."""
    families = {rule.name: rule.family for rule in rules}

    def priority(finding: Finding) -> tuple[int, float, int]:
        damage = max(finding.impact.apparent, 0) - max(finding.impact.corrected, 0) if finding.impact else 0.0
        place = (*catalog.FAMILIES, families[finding.rule]).index(families[finding.rule])
        return -finding.severity.rank, -max(round(damage, 1), 0.0), place

    return sorted(findings, key=priority)
