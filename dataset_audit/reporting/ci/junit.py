"""JUnit XML: a suite for each table and a case for each rule, which fails exactly when it fails the gate."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import Finding, RuleResult, Status
from dataset_audit.reporting import sentences
from dataset_audit.reporting.sentences import printable


def render(verdicts: Sequence[Verdict]) -> str:
    root = Element("testsuites", name="dataset-audit")
    root.extend([_suite(verdict) for verdict in verdicts])
    _count(root, tests="testcase", failures="failure", errors="error")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _count(element: Element, **tags: str) -> None:
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _suite(verdict: Verdict) -> Element:
    name = printable(verdict.name)
    suite = Element("testsuite", name=name, time=f"{verdict.results.seconds:.3f}")
    for rule in verdict.results.rules:
        _fill(SubElement(suite, "testcase", classname=name, name=rule.name, time=f"{rule.seconds:.3f}"), rule, verdict)
    if verdict.problems:
        case = SubElement(suite, "testcase", classname=name, name="the audit is complete", time="0")
        SubElement(case, "error", message=printable("; ".join(verdict.problems)), type="incomplete")
    _count(suite, tests="testcase", failures="failure", errors="error", skipped="skipped")
    return suite


def _fill(case: Element, rule: RuleResult, verdict: Verdict) -> None:
    if rule.status is Status.CRASHED:
        SubElement(case, "error", message=printable(rule.reason or ""), type="crashed")
    elif rule.status is Status.SKIPPED:
        SubElement(case, "skipped").text = printable(rule.reason or "")
    findings = [finding for finding in verdict.results.findings if finding.rule == rule.name]
    if failing := [finding for finding in findings if verdict.fails(finding)]:
        message = printable(sentences.sentence(failing[0]))
        SubElement(case, "failure", message=message, type=str(failing[0].severity)).text = _text(failing)
    if tolerated := [finding for finding in findings if not verdict.fails(finding)]:
        SubElement(case, "system-out").text = _text(tolerated)


def _text(findings: Sequence[Finding]) -> str:
    return "\n\n".join(f"{finding.severity}: " + "\n".join(sentences.details(finding)) for finding in findings)
