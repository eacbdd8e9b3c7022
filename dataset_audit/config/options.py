"""What an option is, and the kinds of value that one can take. `settings` and `remedy_options` list the options."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

from dataset_audit.errors import AuditError, unknown

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Kind:
    """A kind of value. Called with an option's name and value, it refuses the value or gives its canonical form.

    `parse` reads one word of the command line, and `metavar` names that word in the help.
    """

    wanted: str
    accepts: Callable[[Any], object]
    convert: Callable[[str, Any], Any] = lambda name, value: value
    metavar: str | None = None
    parse: Callable[[str], Any] = str
    shape: Literal["one", "flag", "list", "dict"] = "one"
    choices: tuple[str, ...] = ()
    is_path: bool = False

    def __call__(self, name: str, value: object) -> Any:
        if not self.accepts(value):
            shown = repr(value) if isinstance(value, str | Real) else f"a {type(value).__name__}"
            raise AuditError(f"{name} must be {self.wanted}, not {shown}")
        return self.convert(name, value)


@dataclass(frozen=True)
class Option:
    """An option, from which its flag, keyword, config key and place in printed commands all follow."""

    section: str  # Its heading in the help. Commands take the audit's options by section.
    kind: Kind
    help: str
    metavar: str | None = None
    short: str | None = None
    has_flag: bool = True
    required: bool = False  # On the command line only.
    config: Literal["anywhere", "dataset", "never"] = "anywhere"
    printed: Literal["always", "check", "never"] = "never"  # Which printed commands repeat it.
    adds_up: bool = False  # It adds to the config's value instead of replacing it.
    cancels: tuple[str, ...] = ()  # Other options, whose values from the config it drops.
    default: object = None


Options = Mapping[str, Option]


def checked(given: Mapping[str, Any], options: Options) -> dict[str, Any]:
    """The keywords that were given, each in its canonical form. None and () mean not given."""
    result = {}
    for name, value in given.items():
        if name not in options:
            raise unknown("keyword", name, options)
        if value is not None and not (isinstance(value, tuple) and not value):
            result[name] = options[name].kind(name, value)
    return result


def with_keywords[Function: Callable[..., Any]](options: Options) -> Callable[[Function], Function]:
    """Show `options` in place of a function's `**keywords`, to `help` and `inspect.signature`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        named = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        others = [name for name in options if name not in signature.parameters]
        keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in others]
        vars(function)["__signature__"] = signature.replace(parameters=named + keywords)
        listing = "".join(f"    {name}: {option.help}\n" for name, option in options.items())
        function.__doc__ = f"{inspect.getdoc(function)}\n\nKeywords (None means not given):\n{listing}"
        return function

    return decorate


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and bool(abs(value) < 1e300)


def number(wanted: str, fits: Callable[[float], bool]) -> Kind:
    return Kind(wanted, lambda value: _is_number(value) and fits(value), lambda _, value: float(value), parse=float)


def whole(least: int, most: int = 2**32 - 1) -> Kind:
    def accepts(value: Any) -> bool:
        return _is_number(value) and isinstance(value, Integral) and least <= int(value) <= most

    return Kind(f"a whole number from {least} to {most:,}", accepts, lambda _, value: int(value), "N", int)


def one_of(*choices: str) -> Kind:
    return Kind(f"one of {', '.join(choices)}", lambda text: isinstance(text, str) and text in choices, choices=choices)


def list_of(item: Kind) -> Kind:
    """One item serves for a list of one."""

    def convert(name: str, value: Any) -> tuple[Any, ...]:
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(item(name, each) for each in items)

    return replace(
        item, wanted="a list", accepts=lambda value: not isinstance(value, Mapping), convert=convert, shape="list"
    )


def comma_list(*choices: str) -> Kind:
    """Names, also with commas between them. Where there are `choices`, `all` selects them all."""

    def convert(name: str, value: object) -> tuple[str, ...]:
        names = dict.fromkeys(filter(None, map(str.strip, ",".join(NAMES(name, value)).split(","))))
        if not choices:
            return tuple(names)
        return choices if "all" in names else tuple(one_of(*choices)(name, each) for each in names)

    return replace(NAMES, convert=convert)


def dict_of(item: Kind) -> Kind:
    def convert(name: str, value: Mapping[Any, Any]) -> dict[str, Any]:
        return {str(key): item(f"{name}[{key!r}]", each) for key, each in value.items()}

    wanted = "a table of names and values"
    return Kind(wanted, lambda value: isinstance(value, Mapping), convert, parse=item.parse, shape="dict")


def kind_like(default: object) -> Kind:
    """The kind of a rule's option, which its default shows."""
    text = Kind("text", lambda value: isinstance(value, str))
    kinds = {bool: FLAG, int: whole(0), float: Kind("a number", _is_number), str: text}
    return next((kind for python_type, kind in kinds.items() if isinstance(default, python_type)), ANY)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and bool(str(value)) and "\0" not in str(value)


def _expanded(name: str, value: PathLike) -> Path:
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser raises on Excel's "~$book.xlsx")


ANY = Kind("anything", lambda value: True)
FLAG = Kind("true or false", lambda value: isinstance(value, bool), shape="flag")
# Frames may have numbers for column names and labels.
NAME = Kind("one name", lambda value: isinstance(value, str | Real), lambda _, value: str(value), "COL")
NAMES = list_of(NAME)
SELECTORS = replace(comma_list(), metavar="RULES")
SHARE = number("a number between 0 and 1", lambda value: 0 < value < 1)
PATH = Kind("a path", _is_path, _expanded, "FILE", is_path=True)
PATH_OR_FRAME = replace(ANY, metavar="FILE", is_path=True)
