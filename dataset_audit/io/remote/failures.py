"""Whatever a driver raises becomes one line, with no secret in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from dataset_audit.errors import AuditError
from dataset_audit.io.read.files import one_line
from dataset_audit.utils import urls

_EXTRAS = {"remote": ("fsspec", "aiohttp", "s3fs", "deltalake"), "sql": ("duckdb", "adbc_driver")}


@contextmanager
def reaching(place: str) -> Iterator[None]:
    """Each driver has errors of its own. None is chained, since a traceback would show the URL."""
    try:
        yield
    except AuditError, MemoryError:
        raise
    except Exception as error:
        reason = _reason(error)
        reason = urls.scrubbed(reason, place) if urls.is_url(place) else reason
        raise AuditError(f"cannot read {urls.redacted(place)}: {one_line(reason)}") from None


def _reason(error: Exception) -> str:
    if isinstance(error, ImportError):
        wanted = f"{error} {error.__cause__}"
        extra = next((extra for extra, modules in _EXTRAS.items() if any(name in wanted for name in modules)), None)
        return f"install dataset-audit with its `{extra}` extra" if extra else str(error)
    return "it does not exist" if isinstance(error, FileNotFoundError) else str(error) or type(error).__name__
