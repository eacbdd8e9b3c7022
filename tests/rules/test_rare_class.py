from tables import Case, findings, sound_table

RULE = "rare-class"


def relabelled(name, rows):
    table = sound_table()
    table.loc[: rows - 1, "label"] = name
    return table


def faulty():
    return Case(relabelled("maybe", 4))


def sound():
    return Case(relabelled("maybe", 20))


def test_names_the_class_its_rows_and_how_many_to_collect():
    (finding,) = faulty().findings(RULE)
    assert "[hidden 3] (4 rows)" in finding.message
    assert "maybe (4 rows)" in faulty().findings(RULE, examples=1)[0].message
    assert [row.number for row in finding.rows] == [0, 1, 2, 3]
    assert "16 more rows" in finding.remedies[0].text


def test_another_spelling_is_no_class():
    assert findings(RULE, relabelled("Yes ", 4)) == []


def test_a_target_of_ids_is_not_quoted():
    table = sound_table(200).assign(label=[f"person{row}" for row in range(200)])
    assert "person" not in repr(findings(RULE, table))
