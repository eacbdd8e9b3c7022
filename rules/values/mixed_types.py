from collections import Counter
from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.values.contents import clashing_contents, used_columns
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.io.types.survey import DATES, FRACTIONS, NUMBERS, WORDS, Kind
from dataset_audit.rule import rule
from dataset_audit.utils import words


@rule()
def mixed_types(data: Dataset) -> Iterator[Finding]:
    """A column of numbers or dates holds cells that are neither.

    ## Why it matters
    One such cell makes most loaders read the whole column as text. Training then fails, or treats every number as a
    category of its own.

    ## How it is measured
    Every cell is read. Those that do not fit their column's type are counted, and are empty to the other rules. It
    is also a finding when decimal points and decimal commas share a column, and a note when there are so many words
    among measurements that the column is audited as categories. `disguised-missing` covers "?" and the like.

    ## What to do
    Correct the cells, or move what they note ("pending", "<5") to a column of its own. Name a word that means
    missing with `--na-values`.

    ## When to ignore it
    The column holds codes, some of which are all digits. Set its type to `category` under `types` in the config.
    """
    # Measurements that are read as text are nearly all distinct, and so may have been taken for an id.
    supposed_ids = [column for column in data.roles.having("id") if column in data.roles.inferred]
    for column in (*used_columns(data), *supposed_ids):
        if any(clashing_contents(data, table, column) for table in data.held_out):
            continue
        for table in data.tables:
            if finding := _misfits(data, table, column) or _mixed_marks(data, table, column):
                yield finding
        if finding := _measurements_among_words(data, column):
            yield finding


def _misfits(data: Dataset, table: Table, column: str) -> Finding | None:
    survey = table.survey[column]
    unparsed = survey.unparsed
    if not unparsed.count:
        return None
    is_date = data.type_of(column) is ColumnType.DATETIME
    commonest = Counter(unparsed.examples).most_common(3)
    shared = [text for text, count in commonest if privacy.may_show(data, column, text, count)]
    examples = f", such as {words.listed(map(repr, shared))}" if shared else ""
    if is_date and survey.count(Kind.DAY_FIRST) and survey.count(Kind.MONTH_FIRST):
        examples += "; some dates put the day first and others the month"
    return Finding(
        Severity.WARNING,
        f"The column holds {'dates' if is_date else 'numbers'}, but {unparsed.count:,} of {table.rows:,} {table.name} "
        f"rows {'has' if unparsed.count == 1 else 'have'} something else{examples}.",
        columns=(column,),
        dataset=table.name,
        rows_affected=unparsed.count,
        remedies=(Remedy("Correct these cells. If a word means that the value is missing, name it with --na-values."),),
        rows=data.flagged(np.array(unparsed.rows, np.int64)),
    )


def _mixed_marks(data: Dataset, table: Table, column: str) -> Finding | None:
    points, commas = (table.survey[column].count(kind) for kind in (Kind.POINT, Kind.COMMA))
    if data.type_of(column) is not ColumnType.NUMBER or not (points and commas):
        return None
    return Finding(
        Severity.WARNING,
        f"The column has a decimal point in {words.counted(points, f'{table.name} row')} and a decimal comma in "
        f"{commas:,}; both were read as decimals.",
        columns=(column,),
        dataset=table.name,
        rows_affected=min(points, commas),
        remedies=(Remedy("Write every number with the same decimal mark."),),
    )


def _measurements_among_words(data: Dataset, column: str) -> Finding | None:
    """Whole numbers among words are usually codes; fractions and dates are not."""
    survey = data.train.survey[column]
    if data.type_of(column) is not ColumnType.CATEGORY or column in data.settings.types or survey.is_categorical:
        return None
    values = survey.count(*NUMBERS, *DATES, *WORDS)
    numbers, dates = survey.count(*NUMBERS), survey.count(*DATES)
    with_unit = survey.count(Kind.WITH_UNIT) if survey.words is None else 0
    if with_unit * 10 > values and (numbers + with_unit) * 2 > values:
        affected, share = with_unit, f"{words.percent(with_unit / values)} of the values are numbers with a unit"
    elif values / 2 < dates < values:
        affected, share = values - dates, f"Only {words.percent(dates / values)} of the values are dates"
    elif values / 2 < numbers < values and survey.count(*FRACTIONS) * 2 >= numbers:
        affected, share = values - numbers, f"Only {words.percent(numbers / values)} of the values are numbers"
    else:
        return None
    message = f"{share}, so the column is audited as categories."
    remedy = Remedy("Keep bare numbers or dates in the column, and move units and remarks to another.")
    return Finding(Severity.INFO, message, (column,), subject="categories", rows_affected=affected, remedies=(remedy,))
