import io

from tables import Case, findings, sound_table

RULE = "malformed-rows"


class Text(io.StringIO):
    """A CSV file in memory that can be audited more than once."""

    def __iter__(self):
        return iter(self.getvalue().splitlines(keepends=True))


def lines(rows=600):
    return sound_table(rows).to_csv(index=False).splitlines()


def faulty():
    rows = lines()
    rows[10] += ",extra"
    rows[400] = rows[400].rsplit(",", 2)[0]
    return Case(Text("\n".join([*rows, "Exported by the billing system"])))


def sound():
    return Case(Text("\n".join([*lines(), "", ",,,,,,,"])))


def test_names_the_rows_as_a_spreadsheet_numbers_them():
    [finding] = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert [row.number for row in finding.rows] == [11, 401, 602]
    assert finding.message.endswith("rows 11, 401 and 602.")


def test_many_are_an_error():
    rows = [row + ",x" * (number % 10 == 5) for number, row in enumerate(lines())]
    [finding] = findings(RULE, Text("\n".join(rows)))
    assert (finding.severity, finding.rows_affected) == ("error", 60)
    assert finding.message.endswith("and 55 more.")


def test_names_which_table_they_are_in():
    [finding] = findings(RULE, sound().train, faulty().train)
    assert finding.dataset == finding.rows[0].dataset == "test"
