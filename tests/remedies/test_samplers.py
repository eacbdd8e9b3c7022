import numpy as np
import pytest

from dataset_audit import AnnealedBalanceSampler, AuditError, CrossDatasetSampler

SOURCES = np.random.default_rng(0).choice([f"site {number}" for number in range(11)], 500)
LABELS = np.array(["rare"] * 50 + ["common"] * 450)


def sources_of(batches):
    return {SOURCES[row] for batch in batches for row in batch}


@pytest.mark.parametrize("mixed", [False, True])
def test_batches_alternate_between_disjoint_sets_of_sources(mixed):
    sampler = CrossDatasetSampler(SOURCES, 32, labels=LABELS, mixed=mixed)
    batches, stages = list(sampler), 2 + mixed

    first, second = sources_of(batches[::stages]), sources_of(batches[1::stages])
    assert not first & second
    assert len(batches) == len(sampler)
    assert {row for batch in batches for row in batch} == set(range(500))
    assert all(type(row) is int for row in batches[0])
    if mixed:
        assert sources_of(batches[2::3]) == first | second


def test_classes_start_even_and_end_natural():
    sampler = AnnealedBalanceSampler(LABELS, 64, epochs=5)
    epochs = [[row for batch in sampler for row in batch] for _ in range(6)]

    assert [np.mean(LABELS[rows] == "rare") for rows in epochs] == pytest.approx([0.5, 0.4, 0.3, 0.2, 0.1, 0.1])
    assert sorted(epochs[4]) == list(range(500))
    assert len(list(sampler)) == len(sampler)


def test_epochs_differ_and_can_be_repeated():
    sampler = CrossDatasetSampler(SOURCES, 32, seed=3)
    first, second = list(sampler), list(sampler)
    sampler.set_epoch(0)
    assert first != second
    assert list(sampler) == first


def test_one_source_cannot_be_split_into_two_sets():
    with pytest.raises(AuditError, match="only 1 source"):
        CrossDatasetSampler(["a"] * 10, 2)
