"""Phrases that every format shares."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dataset_audit.engine.verdict import Verdict
from dataset_audit.evidence import Interval
from dataset_audit.findings import (
    METRIC_NAMES,
    DatasetSummary,
    Finding,
    Impact,
    Remedy,
    Score,
    Severity,
    Status,
)
from dataset_audit.reporting.blocks import Cause, count_causes
from dataset_audit.utils.words import counted, listed

SEVERITY_NOUNS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
# Controls, line separators, direction overrides, surrogates and the two characters that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# What `analysis.privacy` puts in place of a value, also when Markdown has escaped it or a terminal has wrapped it.
_HIDDEN = re.compile(r"\[hidden(\s+\d+)?\\?\]")


def printable(text: str) -> str:
    """One line, with each character that could act on a terminal or a parser escaped."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def listing(names: Iterable[str], most: int = 6) -> str:
    return listed(dict.fromkeys(names), most)


def score(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}"


def impact_line(impact: Impact) -> str:
    return (
        f"{METRIC_NAMES[impact.metric]} {score(impact.apparent)} {impact.apparent_when}, "
        f"{score(impact.corrected)} {impact.corrected_when}"
    )


def with_interval(value: float, interval: Interval | None) -> str:
    return score(value) + (f" ({' to '.join(map(score, interval))})" if interval else "")


def of_target(found: Score) -> str:
    return f" for {found.target}" if found.target else ""


def score_steps(found: Score) -> list[tuple[str, str]]:
    """Each score with how it was reached, and the rule that called for that."""
    steps = [(f"{score(found.apparent)} as the data stands", "")]
    steps += [(f"{score(step.score)} {step.when}", step.rule) for step in found.steps]
    last, rule = steps.pop()
    return [*steps, (last + with_interval(found.honest, found.honest_interval).removeprefix(score(found.honest)), rule)]


def score_remarks(found: Score) -> list[str]:
    return [*other_scores(found), *score_questions(found)]


def other_scores(found: Score) -> list[str]:
    remarks = [] if found.average_precision is None else [f"Its average precision is {score(found.average_precision)}."]
    if (found.honest_interval or (found.honest,))[0] <= {"auc": 0.5}.get(found.metric, 0.0):
        remarks.append("That may be no better than guessing.")
    if found.naive is not None:
        remarks.append(f"The naive forecast, which repeats the last value, scores {score(found.naive)}.")
    return remarks


def score_questions(found: Score, subject: str = "It") -> list[str]:
    questions = []
    for each in found.rests_on:
        it, question = ("it", "Is that") if len(each.columns) == 1 else ("them", "Are those")
        without = f"{listing(each.columns, 4)} ({score(each.score_without)} without {it})"
        claim = f"rests most on {without}"
        # What carries the score on a random split may add nothing to the honest one.
        if round(each.score_without, 2) >= round(found.honest, 2):
            claim = f"does not need {without}, though a random split rests on {it}"
        questions.append(f"{subject} {claim}. {question} known at the moment of prediction?")
    return questions


def runnable(remedy: Remedy) -> str | None:
    """What to paste: the command or, for a frame, the Python."""
    return escape_for_shell(remedy.command) if remedy.command else remedy.python


def escape_for_shell(command: str) -> str:
    # A control character is always inside single quotes; $'...' keeps it both visible and right in the shell.
    return _UNPRINTABLE.sub(lambda match: f"'$'{printable(match[0])}''", command)


def sentence(finding: Finding) -> str:
    """The message, led by its columns where it does not name one itself."""
    named = any(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", finding.message) for column in finding.columns[:9])
    return finding.message if named or not finding.columns else f"{listing(finding.columns, 4)}: {finding.message}"


def details(finding: Finding) -> list[str]:
    """The message, impact and remedies as plain lines, for formats that hold one text a finding."""
    lines = [sentence(finding)]
    if finding.baseline == "worse":
        lines.append("This is worse than in the baseline.")
    if finding.impact:
        lines.append(f"Impact: {impact_line(finding.impact)}.")
    for remedy in finding.remedies:
        lines.append(f"Fix: {remedy.text}")
        if code := runnable(remedy):
            lines.append(f"    {code}")
    return [printable(line) for line in lines]


def same_cause(cause: Cause) -> str:
    """What another rule found of the same cause, in one line."""
    also = f" (also {listing(cause.duplicate_columns, 4)})" if cause.duplicate_columns else ""
    return f"{cause.finding.rule}  {sentence(cause.finding)}{also}"


def title(finding: Finding) -> str:
    return printable(finding.rule + (f": {listing(finding.columns)}" if finding.columns else ""))


def shape(dataset: DatasetSummary, times: str = "x") -> str:
    return f"{counted(dataset.rows, 'row')} {times} {counted(len(dataset.columns), 'column')}"


def flagged_rows(finding: Finding, dataset: DatasetSummary, most: int = 8) -> str:
    """Such as "lines 4, 9, 12, ..."; empty where the finding lists no row."""
    if not finding.rows:
        return ""
    shown = finding.rows[:most]
    if images := [row.image for row in shown[:3] if row.image]:
        return ", ".join(images) + (", ..." if max(len(finding.rows), finding.rows_affected or 0) > len(images) else "")
    numbers = [f"{row.file}:{row.number}" if row.file else str(row.number) for row in shown]
    more = max(len(finding.rows), finding.rows_affected or 0) > len(shown)
    where = "" if shown[0].dataset == "train" else f"{shown[0].dataset} "
    return f"{where}{dataset.row_unit}{'s' if len(shown) > 1 else ''} {', '.join(numbers)}{', ...' if more else ''}"


def roles(verdict: Verdict) -> list[tuple[str, str, str]]:
    """Each role with its columns and a remark: the task, or that it was inferred and which option sets it."""
    names: dict[tuple[str, bool], list[str]] = {}
    for column in verdict.results.datasets[0].columns:
        if column.role not in ("feature", "property"):
            names.setdefault((column.role, column.inferred), []).append(column.name)
    described = []
    for (role, inferred), columns in sorted(names.items(), key=lambda item: item[0][0] != "target"):
        remarks = [verdict.results.task] if role == "target" and verdict.results.task and len(columns) == 1 else []
        if inferred:
            remarks.append("inferred" if role == "marker" else f"inferred; --{role} overrides")
        described.append((role, listing(columns, 4), ", ".join(remarks)))
    if (scenario := verdict.results.scenario) and (scenario.name != "same" or not scenario.inferred):
        described.append(("scenario", scenario.name, "inferred; --scenario overrides" if scenario.inferred else ""))
    return described


def target_advice(verdict: Verdict) -> str | None:
    results = verdict.results
    columns = results.datasets[0].columns
    has_chats = any(rule.name == "chat-quality" and rule.status is not Status.SKIPPED for rule in results.rules)
    # A chat holds its own answer, and needs no label.
    if not columns or has_chats or any(column.role == "target" for column in columns):
        return None
    likely = f" Likely targets: {listing(results.target_candidates)}." if results.target_candidates else ""
    return f"There is no target, so the rules about labels were skipped. Name it with --target.{likely}"


def hidden_note(rendered: str) -> str | None:
    """The footnote for a rendered report in which a value is hidden."""
    if not _HIDDEN.search(rendered):
        return None
    return "A value marked hidden could identify someone. `--examples N` shows it, with N raw rows for each finding."


def tally(verdicts: Sequence[Verdict]) -> str:
    counts = sum((count_causes(verdict.open_findings) for verdict in verdicts), Counter[Severity]())
    return ", ".join(counted(counts[severity], noun) for severity, noun in SEVERITY_NOUNS.items())


def outcome(verdicts: Sequence[Verdict]) -> str:
    return ("Passed", "Failed", "Incomplete")[max(verdict.exit_status for verdict in verdicts)]


def verdict_line(verdicts: Sequence[Verdict]) -> str:
    return f"{outcome(verdicts)}: {summary(verdicts)}"


def summary(verdicts: Sequence[Verdict]) -> str:
    """Such as "0 errors, 1 warning, 3 notes. 38 rules ran, 6 skipped (no test set)."."""
    aside = {
        "in the baseline": sum(len(verdict.known_findings) for verdict in verdicts),
        "resolved": sum(len(verdict.resolved) for verdict in verdicts),
        "suppressed": sum(len(verdict.suppressed) for verdict in verdicts),
    }
    found = tally(verdicts)
    found += "".join(f"; {number:,} {what}" for what, number in aside.items() if number)
    if len(verdicts) > 1:
        return f"{found} in {len(verdicts)} tables."
    return f"{found}. {coverage(verdicts[0])}"


def coverage(verdict: Verdict) -> str:
    rules = verdict.results.rules
    statuses = Counter(rule.status for rule in rules)
    parts = [f"{counted(statuses[Status.PASSED] + statuses[Status.FOUND], 'rule')} ran"]
    if reasons := Counter(str(rule.reason) for rule in rules if rule.status is Status.SKIPPED):
        commonest = [reason for reason, _ in reasons.most_common(2)] + (["others"] if len(reasons) > 2 else [])
        parts.append(f"{reasons.total()} skipped ({'; '.join(commonest)})")
    if statuses[Status.CRASHED]:
        parts.append(f"{statuses[Status.CRASHED]} crashed")
    if verdict.unselected:
        parts.append(f"{len(verdict.unselected)} turned off")
    return ", ".join(parts) + "."
