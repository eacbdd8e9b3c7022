"""What differs from one system to the next: paths between drives, quoting, and how the program is started."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from dataset_audit.utils import urls

# The packages that a library may load only when it uses them. A process of our own sets them.
deferred: set[str] = set()


def import_library(name: str) -> None:
    """Import a module of a library, which imports the `deferred` packages lazily."""
    if not deferred:
        import_module(name)
        return
    library = name.partition(".")[0]

    def is_lazy(importer: str | None, imported: str, _names: object) -> bool:
        # Other threads go on importing our own modules, whose optional libraries must stay lazy.
        owner = (importer or "").partition(".")[0]
        return owner == "dataset_audit" or (owner == library and imported.partition(".")[0] in deferred)

    mode, earlier = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(is_lazy)
    sys.set_lazy_imports("all")
    try:
        import_module(name)
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(earlier)


def relative(path: str | Path, start: str | Path = ".") -> str:
    """With forward slashes, and absolute where no relative path exists, as between two drives. A URL is redacted."""
    if urls.is_url(path):
        return urls.redacted(path)
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(path).absolute().as_posix()


def joined(words: Iterable[str]) -> str:
    """Quoted for a POSIX shell or, on Windows, for cmd and PowerShell."""
    return " ".join(map(_quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def command(*words: str) -> str:
    try:
        program = _program(Path.cwd(), os.environ.get("PATH"))
    except OSError:
        program = ["audit"]
    return joined([*program, *words])


def _quoted_for_windows(word: str) -> str:
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Both shells read double quotes, but expand these within them. Only PowerShell has quotes that expand nothing.
    if re.search(r'[$`%!"\u201c-\u201e]|\\$', word):
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'


@cache
def _program(cwd: Path, search_path: str | None) -> list[str]:
    """A name on the path if it leads here, which macOS's own `audit` does not. Else the script's path, or Python's."""
    scripts = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).parent)]
    names = ("audit", "dataset-audit")
    ours = {
        name: path
        for folder in scripts
        for name in names
        if (path := shutil.which(name, path=folder)) and shutil.which(names[1], path=folder)
    }
    for name, path in ours.items():
        if (found := shutil.which(name, path=search_path)) and Path(found).samefile(path):
            return [name]
    own = Path(ours.get("audit", sys.executable)).absolute()
    shown = f".{os.sep}{own.relative_to(cwd)}" if own.is_relative_to(cwd) else str(own)
    return [shown] if ours else [shown, "-m", "dataset_audit"]
