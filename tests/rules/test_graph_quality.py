import pandas as pd
import pytest

from corpora import network
from tables import Case, findings

RULE = "graph-quality"


def with_edges(edges, sources, targets):
    return pd.concat([edges, pd.DataFrame({"source": sources, "target": targets})], ignore_index=True)


def faulty():
    nodes, edges = network()
    return Case(nodes, options={"edges": with_edges(edges, nodes["node_id"][:200], "unknown")})


def sound():
    nodes, edges = network()
    return Case(nodes, options={"edges": edges})


@pytest.mark.parametrize(("hub", "named"), [("unknown", '"unknown"'), (-1, '"-1"'), (None, "an empty id")])
def test_names_a_placeholder_hub(hub, named):
    nodes, edges = network()
    (finding,) = findings(RULE, nodes, edges=with_edges(edges, nodes["node_id"][:200], hub))
    assert finding.severity == "warning"
    assert finding.message.startswith("200 of ")
    assert finding.message.endswith(f"a placeholder, {named}.")


def test_a_node_that_is_merely_numbered_zero_is_no_placeholder():
    nodes, edges = network()
    assert not findings(RULE, nodes.assign(node_id=nodes["node_id"] - 1000), edges=edges - 1000)


def test_counts_each_fault_of_the_edges_and_names_no_id():
    nodes, edges = network()
    ids = nodes["node_id"]
    edges = edges[~edges.isin(set(ids[:12])).any(axis=1)]
    edges = with_edges(with_edges(pd.concat([edges, edges[:7]]), ids[20:23], ids[20:23]), ids[30:35], 777_777)
    found = {finding.subject: finding for finding in findings(RULE, nodes, edges=edges)}
    assert found.keys() == {"repeats", "loops", "unknown ids", "isolated"}
    for subject, count in {"repeats": 7, "loops": 3, "unknown ids": 5, "isolated": 12}.items():
        assert f" {count} of " in f" {found[subject].message}"
    assert "777" not in repr(found)


def test_an_edge_in_each_direction_is_no_repeat():
    nodes, edges = network()
    both = with_edges(edges, edges["target"], edges["source"]).drop_duplicates()
    assert not findings(RULE, nodes, edges=both)


def test_reports_when_rows_share_an_id():
    nodes, edges = network()
    subjects = [finding.subject for finding in findings(RULE, nodes, nodes[:100], edges=edges)]
    assert "repeated ids" in subjects


@pytest.mark.parametrize(
    ("kept", "within", "reason"),
    [
        (lambda nodes: nodes.index < 6, 0.95, "has 6 linked rows"),
        (lambda nodes: (nodes["label"] == "billing") | (nodes.index < 6), 0.95, "of the linked labels are billing"),
        (lambda nodes: nodes.index < 280, 0, "little more than by chance"),
        (lambda nodes: nodes.index < 100, 0.95, None),
    ],
)
def test_reports_when_labels_cannot_be_propagated(kept, within, reason):
    nodes, edges = network(within=within)
    found = findings(RULE, nodes.assign(label=nodes["label"].where(kept(nodes))), edges=edges)
    assert [reason in finding.message for finding in found] == ([True] if reason else [])


def test_a_hub_that_is_the_id_of_a_row_is_named_only_with_examples():
    nodes, edges = network()
    nodes, edges = nodes.assign(node_id=nodes["node_id"] - 1), edges - 1
    edges = with_edges(edges, nodes["node_id"][nodes["node_id"] != 999][:200], 999)
    for examples, named in ((0, "[hidden]"), (1, '"999"')):
        found = {finding.subject: finding for finding in findings(RULE, nodes, edges=edges, examples=examples)}
        assert found["placeholder"].message.endswith(f"a placeholder, {named}.")
