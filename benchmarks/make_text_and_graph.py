"""Write the tables on which text and graph audits are timed.

python benchmarks/make_text_and_graph.py texts 1000000 texts.csv
python benchmarks/make_text_and_graph.py graph 1000000 graph
"""

import argparse
import string
from pathlib import Path

import numpy as np
import pandas as pd

VOCABULARY = 50_000
TOPIC_WORDS = 150
TOPIC_SHARE = 0.08
CHUNK_ROWS = 20_000
GRAPH_CLASSES = 7
COMMUNITY_NODES = 500


def write_texts(rows, path):
    """A CSV of texts of about 100 words in 26 classes. 1% are copies in capitals, and 2% have 3 words changed."""
    rng = np.random.default_rng(0)
    letters = np.array(list(string.ascii_lowercase))
    # As in a language, the commonest words are the shortest.
    lengths = 2 + rng.poisson(np.log10(np.arange(VOCABULARY) + 1.0) * 1.1)
    vocabulary = np.array(["".join(rng.choice(letters, length)) for length in lengths], object)
    topics = rng.integers(500, VOCABULARY, (len(letters), TOPIC_WORDS))
    for start in range(0, rows, CHUNK_ROWS):
        count = min(CHUNK_ROWS, rows - start)
        labels = rng.integers(len(letters), size=count)
        words = (VOCABULARY ** rng.random((count, 140))).astype(int) - 1
        on_topic = topics[labels[:, None], rng.integers(TOPIC_WORDS, size=words.shape)]
        words = np.where(rng.random(words.shape) < TOPIC_SHARE, on_topic, words)
        sizes = rng.integers(60, 141, count)

        originals, copies = rng.permutation(count)[: 2 * (count * 3 // 100)].reshape(2, -1)
        words[copies], labels[copies], sizes[copies] = words[originals], labels[originals], sizes[originals]
        exact, near = np.split(copies, [len(copies) // 3])
        words[near[:, None], rng.integers(60, size=(len(near), 3))] = rng.integers(VOCABULARY, size=(len(near), 3))

        texts = [_prose(vocabulary[row[:size]].tolist()) for row, size in zip(words, sizes, strict=True)]
        for row in exact:
            texts[row] = texts[row].upper()
        table = pd.DataFrame({"text": texts, "label": np.char.add("topic_", letters[labels])})
        table.to_csv(path, index=False, header=not start, mode="a" if start else "w")


def write_graph(edges, folder):
    """`nodes.csv` and `edges.csv`, with five edges a node. Most edges stay within a community of one label."""
    rng = np.random.default_rng(0)
    count = max(edges // 5 // COMMUNITY_NODES, 1) * COMMUNITY_NODES
    labels = np.arange(count) // COMMUNITY_NODES % GRAPH_CLASSES
    ids = rng.permutation(count) + 1_000
    features = rng.normal(size=(GRAPH_CLASSES, 10))[labels] * 0.4 + rng.normal(size=(count, 10))
    nodes = pd.DataFrame(features.round(4)).add_prefix("x").assign(node_id=ids, label=labels)

    sources = rng.integers(count, size=edges)
    close = sources - sources % COMMUNITY_NODES + rng.integers(COMMUNITY_NODES, size=edges)
    targets = np.where(rng.random(edges) < 0.8, close, rng.integers(count, size=edges))

    Path(folder).mkdir(parents=True, exist_ok=True)
    nodes.sample(frac=1, random_state=0).to_csv(Path(folder, "nodes.csv"), index=False)
    pd.DataFrame({"source": ids[sources], "target": ids[targets]}).to_csv(Path(folder, "edges.csv"), index=False)


def _prose(words):
    sentences = (" ".join(words[start : start + 14]).capitalize() for start in range(0, len(words), 14))
    return ". ".join(sentences).replace(" ", ", ", 1) + "."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a table of texts, or a graph.")
    parser.add_argument("kind", choices=["texts", "graph"])
    parser.add_argument("size", type=int, help="rows of text, or edges")
    parser.add_argument("path")
    arguments = parser.parse_args()
    {"texts": write_texts, "graph": write_graph}[arguments.kind](arguments.size, arguments.path)
