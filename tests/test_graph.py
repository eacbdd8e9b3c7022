"""Edge lists as people save them, and graphs in the rules and commands that every table goes through."""

import numpy as np
import pytest

from corpora import TOPICS, network
from dataset_audit import AuditError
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
        findings(["graph-leakage", "graph-quality"], table, edges=links)
        for table, links in ((nodes, edges), VARIANTS[name](nodes, edges, tmp_path / "edges.csv"))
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
