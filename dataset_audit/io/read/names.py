"""Column names: trimmed, unique, and spelled alike in every file of an audit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import formatted
from dataset_audit.io.read import parts
from dataset_audit.utils import words


def check_width(label: str, width: int) -> None:
    if width == 0:
        raise AuditError(f"{label} is empty: it has no columns")
    if width > parts.MAX_COLUMNS:
        raise AuditError(f"{label} has {width:,} columns; the limit is {parts.MAX_COLUMNS:,}")


def column_names(header: Sequence[object]) -> tuple[str, ...]:
    """Blank and repeated names become what pandas would call them: `Unnamed: 0`, `amount.1`."""
    typed = [
        " ".join((formatted(name) or "").split()) or f"Unnamed: {position}" for position, name in enumerate(header)
    ]
    taken = set(typed)
    names: dict[str, None] = {}
    suffixes: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    for name in typed:
        numbered = (f"{name}.{suffix}" for suffix in suffixes[name])
        names[next(other for other in numbered if other not in taken) if name in names else name] = None
    return tuple(names)


def folded_name(name: str) -> str:
    """A name without its case and spacing."""
    return re.sub(r"[\s_]+", "", words.normalised(name))


def spelled_like(names: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """Each name takes the spelling of the one known name that differs from it only in case or spacing."""
    shared = set(names) & set(known)
    unmatched = [name for name in known if name not in shared]
    spellings = {folded_name(name): name for name in unmatched}
    theirs = Counter(map(folded_name, unmatched))
    ours = Counter(folded_name(name) for name in names if name not in shared)

    def respelled(name: str) -> str:
        key = folded_name(name)
        return spellings[key] if name not in shared and theirs[key] == ours[key] == 1 else name

    return tuple(map(respelled, names))
