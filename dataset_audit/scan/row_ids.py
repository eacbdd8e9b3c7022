"""A row id packs the row's table, its part, and the number by which the user finds it there."""

from dataset_audit.utils.arrays import Ints

TABLES = ("train", "test", "valid")
_NUMBER_BITS = 36
_PART_BITS = 24


def first_id(table: str, part: int) -> int:
    return (TABLES.index(table) << _PART_BITS | part) << _NUMBER_BITS


def table_of(ids: Ints) -> Ints:
    """Positions in `TABLES`."""
    return ids >> (_NUMBER_BITS + _PART_BITS)


def part_of(ids: Ints) -> Ints:
    """Positions among the parts of all inputs."""
    return (ids >> _NUMBER_BITS) - (table_of(ids) << _PART_BITS)


def number_of(ids: Ints) -> Ints:
    return ids - (ids >> _NUMBER_BITS << _NUMBER_BITS)
