"""Tables larger than the sample, and larger than the memory budget."""

import os
import signal
import subprocess
import sys
import tempfile
import textwrap

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError, audit
from dataset_audit.config.settings import Settings
from dataset_audit.data import table
from dataset_audit.data.opening import open_dataset
from dataset_audit.io.read import parts
from dataset_audit.scan import runner, threads
from tables import halves, sound_table, timed, visits


@pytest.fixture
def cramped(monkeypatch, tmp_path):
    """Tiny batches, buckets and budget, and a temporary folder to watch."""
    monkeypatch.setattr(parts, "BATCH_ROWS", 500)
    monkeypatch.setattr(runner, "BUCKET_ROWS", 900)
    monkeypatch.setattr(threads, "MEMORY_BUDGET", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_a_sampled_table_gives_the_same_findings_when_spilled(monkeypatch, request):
    monkeypatch.setattr(table, "SAMPLE_ROWS", 2_000)
    rows = timed(visits(patients=800))
    train, test = halves(pd.concat([rows, rows.head(700)]).sample(frac=1, random_state=0))
    roomy = audit(train, test, config=False, jobs=2)
    request.getfixturevalue("cramped")
    assert roomy.findings
    assert repr(audit(train, test, config=False, jobs=1).findings) == repr(roomy.findings)


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_ignores_row_order_and_gives_a_repeated_row_its_share(seed):
    rows = sound_table(30_000, seed)
    rows = pd.concat([rows, rows.iloc[[0] * 10_000]])

    def sampled(frame):
        with open_dataset(frame, None, Settings(seed=seed)) as data:
            return data.train.sample.numbers("income").copy()

    incomes = sampled(rows)
    assert np.array_equal(incomes, sampled(rows.sample(frac=1, random_state=seed)))
    assert np.mean(incomes == rows["income"].iloc[0]) == pytest.approx(0.25, abs=0.01)


def test_spilled_batches_are_removed_afterwards_and_on_an_error(cramped):
    with open_dataset(sound_table(), None, Settings()):
        assert list(cramped.rglob("*.arrow"))
    with pytest.raises(AuditError):
        audit(sound_table(), config=False, weight="score")
    assert not list(cramped.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_an_interrupted_audit_leaves_nothing_behind(tmp_path, sent, status):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    sound_table().to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "dataset-audit.toml").write_text('rule-files = ["stall.py"]\nselect = ["stall"]\n')
    stall = """
        import time
        from dataset_audit.rule import rule

        @rule()
        def stall(data):
            print("running", flush=True)
            time.sleep(600)
            yield from ()
    """
    (tmp_path / "stall.py").write_text(textwrap.dedent(stall))
    command = [sys.executable, "-m", "dataset_audit", "data.csv"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "running\n"
        assert list(scratch.iterdir())
        process.send_signal(sent)
        assert process.wait(60) == status
    assert not list(scratch.iterdir())
