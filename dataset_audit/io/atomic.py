"""Output files: never over an input, and whole or not at all."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dataset_audit.errors import AuditError


def check_outputs(outputs: Iterable[Path], inputs: Iterable[str], *, overwrite: bool = True) -> None:
    """Refuse, before any work is done, outputs that would destroy an input or each other.

    An input is a file, a folder, a glob or "-". Without `overwrite`, any file that exists is refused.
    """
    sources = list(inputs)
    seen = set()
    for output in outputs:
        resolved = Path(os.path.realpath(output))
        if resolved in seen:
            raise AuditError(f"{output} is named for two outputs")
        seen.add(resolved)
        for source in sources:
            if Path(source).is_dir() and resolved.is_relative_to(Path(source).resolve()):
                raise AuditError(f"{output} is inside the input folder {source}; write it somewhere else")
            if _is_read_from(output, source):
                raise AuditError(f"{output} is an input; write to another file")
        if output.is_dir():
            raise AuditError(f"{output} is a folder; name a file")
        if not overwrite and output.exists():
            raise AuditError(f"{output} exists; pass --force to overwrite it")


def _is_read_from(output: Path, source: str) -> bool:
    if source == "-":
        with suppress(OSError):
            return output.is_file() and os.path.samestat(os.fstat(0), output.stat())
        return False
    if os.path.realpath(source) == os.path.realpath(output):
        return True
    files = [source, *glob.glob(source, recursive=True)]  # noqa: PTH207 (the pattern may be absolute)
    return output.exists() and any(Path(file).exists() and output.samefile(file) for file in files)


@contextmanager
def atomic_write(output: Path) -> Iterator[Path]:
    """Give a scratch path with the same suffixes, which replaces `output` only if the block ends well."""
    try:
        if output.exists() and not output.is_file():
            yield output  # A device or a pipe cannot be replaced.
            return
        final = Path(os.path.realpath(output))
        final.parent.mkdir(parents=True, exist_ok=True)
        scratch = final.with_name(f".{os.urandom(4).hex()}.{final.name}")
        try:
            yield scratch
            if final.exists():
                shutil.copymode(final, scratch)
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise AuditError(f"cannot write {output}: {error.strerror or error}") from error


def write_text(output: Path, text: str) -> None:
    with atomic_write(output) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
