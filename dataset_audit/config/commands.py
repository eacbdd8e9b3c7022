"""Format a remedy's step as a shell command and as Python, ready to paste."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from os.path import lexists
from pathlib import PurePath
from typing import Any

from dataset_audit.config.jobs import Job
from dataset_audit.config.settings import OPTIONS, Settings
from dataset_audit.findings import Remedy
from dataset_audit.remedies.steps import ColumnStep, Prepare, Split, Step, Verb
from dataset_audit.utils import system, urls


@dataclass(frozen=True)
class Frame:
    """An input that has no path, by the name of a variable that might hold it."""

    name: str

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Invocation:
    """How this audit was called. Each distinct step gets outputs of its own, so that all commands can be run."""

    train: str | Frame
    test: str | Frame | None
    settings: Settings
    is_benchmark: bool = False
    valid: str | Frame | None = None
    # The parts that `train` itself holds, and the suffix of outputs where its name has none that can be written.
    implied: tuple[str, ...] = ()
    suffix: str | None = None
    _named: list[tuple[Step, dict[str, str]]] = field(default_factory=list)

    def with_code(self, remedy: Remedy) -> Remedy:
        if (step := remedy.step) is None:
            return remedy
        more = dict(step.options)
        if isinstance(step, Split) and self.is_benchmark:
            # `split` would pool the benchmark into train.
            step, more = (
                (step, more | {"test": None, "valid": None, "keep_test": False}) if step.folds else (Prepare(), {})
            )
        if isinstance(step, Prepare):
            more |= {name: getattr(self.settings, name) for name in ("goal", "costs", "ignore")}
        options = self._options(step.verb, more) | self.outputs(step)
        return replace(remedy, command=self._command(step.verb, options), python=self._python(step.verb, options))

    def check_command(self, **more: object) -> str | None:
        """The command that audits these tables."""
        return self._command("check", self._options("check", more))

    def _command(self, verb: Verb, options: Mapping[str, object]) -> str | None:
        if isinstance(self.train, Frame) or any(isinstance(value, Frame) for value in options.values()):
            return None
        path = f"./{self.train}" if self.train.startswith("-") and self.train != "-" else self.train
        return system.command(*([] if verb == "check" else [verb]), path, *flags(options))

    def _python(self, verb: Verb, options: Mapping[str, object]) -> str:
        keywords = [f"{name}={_literal(value)}" for name, value in options.items()]
        function = "audit" if verb == "check" else verb
        return f"dataset_audit.{function}({', '.join([_literal(self.train), *keywords])})"

    def _options(self, verb: Verb, more: Mapping[str, Any]) -> dict[str, object]:
        """The roles and reading options, and `more`. A list adds to the audit's for `check`, and else replaces it."""
        options: dict[str, Any] = {"test": self.test, "valid": self.valid}
        for name, option in OPTIONS.items():
            if option.printed == "always":
                value = getattr(self.settings, name)
                if option.kind.is_path and value is not None:
                    value = urls.redacted(value) if isinstance(value, str | PurePath) else Frame(name)
                options[name] = value
        for name, value in more.items():
            adds = verb == "check" and isinstance(options.get(name), tuple) and isinstance(value, tuple)
            options[name] = tuple(dict.fromkeys(options[name] + value)) if adds else value
        return {name: value for name, value in options.items() if value}

    def outputs(self, step: Step) -> dict[str, str]:
        if isinstance(self.train, Frame) or step.verb not in ("prepare", "split", "fix"):
            return {}
        if known := next((outputs for earlier, outputs in self._named if earlier == step), None):
            return known
        # An earlier result, which may be the input, must not be written over.
        taken = {name for _, outputs in self._named for name in outputs.values()}
        named = (self._numbered_outputs(step, number) for number in count(1))
        free = next(each for each in named if not any(name in taken or lexists(name) for name in each.values()))
        self._named.append((step, free))
        return free

    def _numbered_outputs(self, step: Step, number: int) -> dict[str, str]:
        if step.verb != "fix":
            return {"out": ("split" if step.verb == "split" else "ready") + _numbered(number)}
        outputs = {"out": _fixed_name(str(self.train), number, self.suffix)}
        for part, path in (("test", self.test), ("valid", self.valid)) if isinstance(step, ColumnStep) else ():
            if isinstance(path, str) or part in self.implied:
                name = _fixed_name(path if isinstance(path, str) else str(self.train), number, self.suffix)
                outputs[f"{part}_out"] = f"{part}.{name}" if name in outputs.values() else name
        return outputs


def with_gate_options(command: str, job: Job, names: Collection[str] = OPTIONS) -> str:
    """Add the choice of rules and gate to an audit's command, so that it repeats the whole run."""
    given = {name: value for name, value in job.options.items() if OPTIONS[name].printed == "check" and name in names}
    given = {name: value for name, value in given.items() if name != "reference" or isinstance(value, str | PurePath)}
    given |= {"reference": urls.redacted(given["reference"])} if "reference" in given else {}
    words = flags({name: value for name, value in given.items() if value != OPTIONS[name].default})
    return f"{command} {system.joined(words)}".rstrip()


def _numbered(number: int) -> str:
    return f"-{number}" if number > 1 else ""


def _fixed_name(path: str, number: int, suffix: str | None) -> str:
    if suffix:
        return f"fixed{_numbered(number)}{suffix}"
    stem, dot, suffixes = PurePath(path).name.partition(".")
    # Of the workbooks that can be read, only this kind can be written.
    suffixes = re.sub(r"(?i)\b(xls[mb]?|ods)$", "xlsx", suffixes)
    if path == "-" or "*" in path or not dot:
        return f"fixed{_numbered(number)}.{suffixes or 'csv'}"
    return f"{stem}.fixed{_numbered(number)}.{suffixes}"


def flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, Mapping):
            value = tuple(f"{key}={item}" for key, item in value.items())
        for item in value if isinstance(value, tuple) else [value]:
            if item is True:
                yield flag
            elif str(item).startswith("-"):
                yield f"{flag}={item}"
            elif item is not None:
                yield from (flag, str(item))


def _literal(value: object) -> str:
    if isinstance(value, tuple):
        return repr(value[0] if len(value) == 1 else list(value))
    return repr(value)
