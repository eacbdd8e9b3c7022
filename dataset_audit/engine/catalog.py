"""Find the rules, and choose among them."""

import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError, unknown
from dataset_audit.rule import Rule

# Worst first: findings of equal severity are listed in this order.
FAMILIES = ("leakage", "duplicates", "spurious", "drift", "coverage", "labels", "balance", "values", "evaluation")


def discover(paths: Sequence[Path] = ()) -> tuple[Rule, ...]:
    """The built-in rules, those of installed plug-ins, and those in the Python files at `paths`."""
    found: dict[str, Rule] = {}
    for holder in (*_built_in(), *_plugged_in(), *map(_from_file, paths)):
        for item in vars(holder).values() if isinstance(holder, ModuleType) else [holder]:
            if isinstance(item, Rule) and found.setdefault(item.name, item) is not item:
                raise AuditError(f"two rules are named {item.name!r}")
    return tuple(found.values())


def selectors(rules: Sequence[Rule]) -> list[str]:
    """The names of rules and families."""
    return list(dict.fromkeys([*(rule.name for rule in rules), *FAMILIES, *(rule.family for rule in rules)]))


def choose(rules: Sequence[Rule], settings: Settings) -> tuple[Rule, ...]:
    """The rules that `select` and `ignore` leave. A rule's own name outranks its family's."""
    by_name = {rule.name: rule for rule in rules}
    known = selectors(rules)
    for selector in (*settings.select, *settings.ignore):
        if selector not in known:
            raise unknown("rule", selector, known)
    for name, options in settings.rule_options.items():
        if name not in by_name:
            raise unknown("rule", name, by_name)
        for option in options.keys() - by_name[name].options.keys():
            raise unknown(f"option of {name}", option, by_name[name].options)

    def wanted(rule: Rule) -> bool:
        for selector in (rule.name, rule.family):
            if selector in settings.ignore or selector in settings.select:
                return selector not in settings.ignore
        return not settings.select

    return tuple(filter(wanted, rules))


def _built_in() -> Iterator[ModuleType]:
    for family in FAMILIES:
        package = import_module(f"dataset_audit.rules.{family}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            yield import_module(module.name)


def _plugged_in() -> Iterator[object]:
    for entry in entry_points(group="dataset_audit.rules"):
        with _loading(entry.value):
            loaded = entry.load()
        yield loaded


def _from_file(path: Path) -> ModuleType:
    # Not the file's stem, which may be that of another rule file, or `json`.
    name = f"rule_file_{abs(hash(path.absolute()))}"
    spec = spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise AuditError(f"cannot load rules from {path}: it is not a Python file")
    # Dataclasses look their module up by name.
    module = sys.modules[name] = module_from_spec(spec)
    with _loading(path):
        spec.loader.exec_module(module)
    # What pickle finds there it sends by name, which a cluster's workers could not import. So only imports stay.
    imported = {key: item for key, item in vars(module).items() if getattr(item, "__module__", None) != name}
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(imported)
    return module


@contextmanager
def _loading(origin: object) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise AuditError(f"cannot load rules from {origin}: {type(error).__name__}: {error}") from error
