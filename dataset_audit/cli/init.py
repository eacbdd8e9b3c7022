"""`audit init`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from dataset_audit.cli import console, options


@click.command(cls=options.Command, short_help="Write a config for a table.")
@click.argument("file", type=options.INPUT)
@options.role_options
@options.test_options
@options.reading_options
@click.option("--force", is_flag=True, help="Overwrite an existing config.")
def init(file: str, force: bool, **keywords: Any) -> None:
    """Write dataset-audit.toml here, with the roles of FILE's columns as given or inferred."""
    from dataset_audit.cli.starter_config import starter_config
    from dataset_audit.config.file import FILE_NAME, find_config
    from dataset_audit.errors import AuditError
    from dataset_audit.io.atomic import check_outputs, write_text

    check_outputs([Path(FILE_NAME)], [file], overwrite=force)
    if not force and find_config() == Path("pyproject.toml"):
        raise AuditError(f"pyproject.toml holds a config, which {FILE_NAME} would hide; pass --force to write it")
    with console.progress_bar() as progress:
        config = starter_config(file, keywords, progress)
    write_text(Path(FILE_NAME), config)
    console.show(config)
    console.tell(f"Wrote {FILE_NAME}. Check the roles in it, then run `audit`.")
