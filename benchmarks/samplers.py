"""Do the Cross-Dataset samplers beat plain shuffling on unseen sources?

    python benchmarks/samplers.py TABLE --target COL --group COL [--group-pattern REGEX] [--exclude COL]...

One small network is trained with each sampler, from the same first weights and for the same number of batches, on each
of many splits by source. The table gives the error on the held-out sources, and its difference from plain shuffling.
"""

import argparse
import itertools

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from dataset_audit import CrossDatasetSampler, LeakFreeSplit
from dataset_audit.remedies.compare.metrics import half_width

BATCH_SIZE = 32
TEST_SIZE = 0.25


def shuffled(rows, seed):
    rng = np.random.default_rng(seed)
    while True:
        yield from np.array_split(rng.permutation(rows), -(-rows // BATCH_SIZE))


def endless(sampler):
    return itertools.chain.from_iterable(itertools.repeat(sampler))


def error(batches, known, labels, unseen, truth, classifies, seed):
    """The error rate, or the mean absolute error."""
    family = MLPClassifier if classifies else MLPRegressor
    network = family(hidden_layer_sizes=(64,), batch_size=BATCH_SIZE, shuffle=False, random_state=seed)
    centre, scale = (0, 1) if classifies else (labels.mean(), labels.std())
    answers, classes = (labels, {"classes": np.unique(labels)}) if classifies else ((labels - centre) / scale, {})
    # One pass over the batches laid end to end takes one step for each, at far less cost than a call for each.
    order = np.concatenate([np.resize(batch, BATCH_SIZE) for batch in batches])
    network.partial_fit(known[order], answers[order], **classes)
    guesses = network.predict(unseen)
    return np.mean(guesses != truth) if classifies else np.abs(guesses * scale + centre - truth).mean()


def measure(features, labels, sources, classifies, repeats, steps):
    splitter = LeakFreeSplit(repeats, test_size=TEST_SIZE)
    for seed, (train, test) in enumerate(splitter.split(features, labels, sources)):
        scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(features[train])
        rows = scaler.transform(features[train]), labels[train], scaler.transform(features[test]), labels[test]
        dealt = {"labels": labels[train] if classifies else None, "seed": seed}
        samplers = {
            "plain shuffling": shuffled(len(train), seed),
            "two sets": endless(CrossDatasetSampler(sources[train], BATCH_SIZE, **dealt)),
            "three stages": endless(CrossDatasetSampler(sources[train], BATCH_SIZE, mixed=True, **dealt)),
        }
        yield {name: error(itertools.islice(each, steps), *rows, classifies, seed) for name, each in samplers.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", help="a CSV file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--group", required=True)
    parser.add_argument("--group-pattern", help="its first group names the source")
    parser.add_argument("--exclude", action="append", default=[])
    parser.add_argument("--repeats", type=int, default=30)
    parser.add_argument("--steps", type=int, default=1_500, help="batches to train on")
    args = parser.parse_args()

    table = pd.read_csv(args.table).dropna(subset=[args.target, args.group])
    sources = table[args.group].astype(str)
    if args.group_pattern:
        sources = sources.str.extract(args.group_pattern)[0]
    features = pd.get_dummies(table.drop(columns=[args.target, args.group, *args.exclude])).to_numpy(float)
    classifies = table[args.target].dtype.kind != "f"
    labels = pd.factorize(table[args.target])[0] if classifies else table[args.target].to_numpy()
    with threadpool_limits(1):
        errors = pd.DataFrame(measure(features, labels, sources.to_numpy(), classifies, args.repeats, args.steps))

    print(f"{len(table):,} rows, {sources.nunique()} sources, {args.repeats} splits, {args.steps:,} batches")
    print(f"| sampler | {'error rate' if classifies else 'MAE'} (SD) | against plain shuffling (95% interval) |")
    print("|---|---|---|")
    for name, own in errors.items():
        gaps = (own - errors["plain shuffling"]).to_numpy()
        half = half_width(gaps, TEST_SIZE / (1 - TEST_SIZE))
        against = f"{gaps.mean():+.3f} ({gaps.mean() - half:+.3f} to {gaps.mean() + half:+.3f})" if gaps.any() else ""
        print(f"| {name} | {own.mean():.3f} ({own.std():.3f}) | {against} |")


if __name__ == "__main__":
    main()
