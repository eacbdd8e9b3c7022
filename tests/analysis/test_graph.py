"""Edge lists as people save them, and graphs in the rules and commands that every table goes through."""

from pathlib import Path

import numpy as np
import pytest

from corpora import TOPICS, network
from dataset_audit import AuditError, compare, fix, split
from dataset_audit.analysis.graph import collective, structure
from tables import findings


def saved(table, path, **options):
    table.to_csv(path, **{"index": False} | options)
    return path


def named(ids):
    return ids.map(lambda number: "".join("abcdefghij"[int(digit)] for digit in str(number)))


VARIANTS = {
    "text edges": lambda nodes, edges, path: (nodes, edges.astype(str)),
    "text nodes": lambda nodes, edges, path: (nodes.astype({"node_id": "category"}), edges.astype(float)),
    "decimal points": lambda nodes, edges, path: (nodes, saved(edges.astype(float), path)),
    "padded nodes": lambda nodes, edges, path: (nodes.assign(node_id="00" + nodes["node_id"].astype(str)), edges),
    "no header": lambda nodes, edges, path: (nodes, saved(edges, path, header=False, sep=" ")),
    "names and no header": lambda nodes, edges, path: (
        nodes.assign(node_id=named(nodes["node_id"])),
        saved(named(edges), path, header=False, sep="\t"),
    ),
    "an index and weights": lambda nodes, edges, path: (
        nodes.assign(node_id=nodes["node_id"] - 1000),
        saved((edges - 1000).set_axis(["citing", "cited"], axis=1).assign(weight=1), path, index=True),
    ),
    "another id first": lambda nodes, edges, path: (nodes.rename_axis("row_id"), edges),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_edges_match_rows_however_they_were_saved(name, tmp_path):
    nodes, edges = network()
    clean, varied = (
        findings(["graph-leakage", "graph-quality"], table, edges=edge_list)
        for table, edge_list in ((nodes, edges), VARIANTS[name](nodes, edges, tmp_path / "edges.csv"))
    )
    assert [finding.evidence for finding in varied] == [finding.evidence for finding in clean] != []


def test_edges_that_cannot_be_matched_are_refused():
    nodes, edges = network()
    with pytest.raises(AuditError, match="names no value of 'node_id'"):
        findings("graph-quality", nodes, edges=edges + 5000)
    with pytest.raises(AuditError, match="two columns"):
        findings("graph-quality", nodes, edges=edges[["source"]])
    with pytest.raises(AuditError, match="--id"):
        findings("graph-quality", nodes.drop(columns="node_id"), edges=edges)


@pytest.mark.parametrize("columns", [["node_id", "score", "label"], ["node_id", "label"]])
def test_neighbours_expose_wrong_labels_that_the_features_cannot(columns):
    nodes, edges = network()
    nodes.loc[:29, "label"] = nodes["label"].map(dict(zip(TOPICS, np.roll(TOPICS, 1), strict=True)))
    assert not findings("label-noise", nodes)
    (finding,) = findings("label-noise", nodes[columns], edges=edges, id="node_id")
    assert 24 <= finding.rows_affected <= 34
    assert all(row.number < 30 for row in finding.rows)


def test_labels_that_agree_with_their_neighbours_are_not_doubted():
    nodes, edges = network()
    assert not findings("label-noise", nodes, edges=edges)


def cut_edges(edges, train):
    trained = edges.isin(set(train["node_id"]))
    return len({frozenset(pair) for pair in edges[trained["source"] != trained["target"]].to_numpy()})


@pytest.mark.parametrize(("within", "most_cut"), [(1, 0), (0.95, 0.05)])
def test_a_split_keeps_linked_rows_together_and_says_what_it_cuts(within, most_cut):
    nodes, edges = network(1200, within=within)
    train, test = split(nodes, edges=edges, config=False)
    assert len(train) + len(test) == len(nodes)
    assert len(test) == pytest.approx(240, abs=30)
    assert cut_edges(edges, train) <= most_cut * len(edges)
    assert f"cuts {cut_edges(edges, train)} of" in train.attrs["dataset_audit"]
    assert {found.severity for found in findings("graph-leakage", train, test, edges=edges)} <= {"info"}


def test_a_split_keeps_sources_apart_too():
    nodes, edges = network()
    train, test = split(nodes.assign(owner=nodes.index // 2), edges=edges, group="owner", config=False)
    assert not set(train["owner"]) & set(test["owner"])


@pytest.mark.parametrize("seed", range(4))
def test_no_community_outgrows_its_limit(seed):
    rng = np.random.default_rng(seed)
    ends = (400 * rng.random((2, 1500)) ** 3).astype(int)
    sizes = rng.integers(1, 4, 400).astype(float)
    communities = structure.communities(structure.adjacency_matrix(400, *ends), sizes, 25, 25, rng)
    assert np.bincount(communities, sizes).max() <= 25


def test_graph_measures_of_a_triangle_with_a_tail():
    adjacency = structure.adjacency_matrix(5, np.array([0, 1, 2, 2]), np.array([1, 2, 0, 3]))
    ranks = structure.pagerank(adjacency)
    assert structure.clustering(adjacency, np.random.default_rng(0)) == pytest.approx([1, 1, 1 / 3, 0, 0], abs=0.2)
    assert ranks.mean() == pytest.approx(1)
    assert ranks[2] > ranks[0] > ranks[3] > ranks[4]


def test_belief_propagation_is_exact_on_a_chain():
    """Two known pairs teach that like attracts like; node 4 is linked with known node 0, and node 5 with node 4."""
    adjacency = structure.adjacency_matrix(6, np.array([0, 2, 0, 4]), np.array([1, 3, 4, 5]))
    known = np.arange(6) < 4
    seeds = collective.seeded(np.array([0.0, 0, 1, 1, 1, 1]), known, 2)
    beliefs = collective.propagate_beliefs(adjacency, seeds, known, np.full((6, 2), 0.5))
    assert beliefs[4:, 0] == pytest.approx([3 / 4, 3 / 4 * 3 / 4 + 1 / 4 * 1 / 4], abs=0.005)


@pytest.mark.parametrize("columns", [["node_id", "score", "label"], ["node_id", "label"]])
def test_pseudo_labels_come_along_the_edges(columns):
    nodes, edges = network()
    thinned = nodes.assign(label=nodes["label"].where(nodes.index < 120))[columns]
    fixed = fix(thinned, edges=edges, id="node_id", pseudo_label=0.9, config=False)
    made = fixed["audit_pseudo_label"] > 0
    assert made.sum() > 400
    assert not made[:120].any()
    assert (fixed["label"] == nodes["label"])[made].mean() > 0.95


def test_pseudo_labels_do_not_come_along_random_edges():
    nodes, edges = network(within=0)
    fixed = fix(
        nodes.assign(label=nodes["label"].where(nodes.index < 300)), edges=edges, pseudo_label=0.9, config=False
    )
    assert "The edges were not used" in fixed.attrs["dataset_audit"]


def compared(nodes, edges, metric):
    comparison = compare(nodes, edges=edges, id="node_id", repeats=3, config=False)
    return {entry.remedy: entry.metrics[metric].mean for entry in comparison.entries}


@pytest.mark.parametrize("columns", [["node_id", "score", "label"], ["node_id", "label"]])
def test_compare_shows_what_the_edges_are_worth(columns):
    nodes, edges = network()
    errors = compared(nodes[columns], edges, "error")
    assert min(errors.pop("nothing"), errors.pop("graph-measures")) > 0.35
    assert len(errors) == 4
    assert max(errors.values()) < 0.05


def test_compare_lets_no_test_label_travel_along_the_edges():
    nodes, edges = network(within=0)
    assert min(compared(nodes.drop(columns="score"), edges, "error").values()) > 0.55


def test_compare_takes_a_numeric_target():
    nodes, edges = network()
    scores = compared(nodes.assign(label=nodes["label"].factorize()[0] + nodes.index / 6000), edges, "r2")
    assert min(scores["label-propagation"], scores["iterative-classification"]) > 0.8 > scores["nothing"]


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs" / "text-and-graphs.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert names["report"].findings
