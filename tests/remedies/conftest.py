import shlex
from dataclasses import dataclass

import pytest

from dataset_audit.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def check_command(self):
        """The command that `split` and `fix` print last."""
        return self.out.splitlines()[-1].strip()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shell(capsys):
    """Run a line as it would be pasted."""

    def run(line):
        program, *args = shlex.split(line)
        assert program == "audit"
        status = main(args)
        return Run(status, *capsys.readouterr())

    return run
