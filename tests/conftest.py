import json
import os
import shlex
import sysconfig
from dataclasses import dataclass

import pytest

from dataset_audit.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def check_command(self):
        """The command that `split` and `fix` print last."""
        return self.out.splitlines()[-1].strip()


@pytest.fixture(autouse=True, scope="session")
def on_the_path():
    """As in an active environment, so that printed commands start with `audit`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("GITHUB_WORKSPACE", "CI_PROJECT_DIR", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cli(capsys):
    def run(*args):
        status = main(list(args))
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def shell(cli):
    """Run a line as it would be pasted."""

    def run(line):
        program, *args = shlex.split(line)
        assert program == "audit"
        return cli(*args)

    return run
