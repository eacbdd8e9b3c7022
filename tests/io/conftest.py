import pytest

from dataset_audit.io.read import parts


@pytest.fixture(params=[100_000, 2], ids=["one batch", "tiny batches"])
def any_batch_size(request, monkeypatch):
    monkeypatch.setattr(parts, "BATCH_ROWS", request.param)
