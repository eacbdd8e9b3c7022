"""Values of a target that mean that a row has no label."""

from collections import Counter
from collections.abc import Sequence

from dataset_audit.io.types.strings import PLACEHOLDERS
from dataset_audit.scan.profile import Profile
from dataset_audit.utils import words

# What competitions, labelling tools and scikit-learn write where a row has no label.
NO_LABEL_NUMBERS = (-1, -9, -99, -100, -999, -9999, 99, 255, 999, 9999)
NO_LABEL_TEXTS = ("?", "??", "???", "-1", "unlabeled", "unlabelled", "tbd")
# Beside 0 and 1 alone, -1 may be the third class of a scale, unless it is this rare.
STRAY_SHARE = 0.02


def placeholder_labels(profiles: Sequence[Profile]) -> tuple[str, ...]:
    """The values of a target that stand for no label: in all of a held-out table, or beside the real classes."""
    train, *held_out = profiles
    classes = train.counts or Counter()
    found = {value for profile in profiles for value in profile.counts or () if _is_no_class(value, classes)}
    for counts in (profile.counts or Counter() for profile in held_out):
        if len(counts) == 1 and (value := next(iter(counts))) not in classes:
            is_code = (
                value.lower() in (*NO_LABEL_TEXTS, *PLACEHOLDERS)
                if isinstance(value, str)
                else value in NO_LABEL_NUMBERS
            )
            found |= {value} if is_code else set()
    return tuple(sorted(map(words.level, found)))


def _is_no_class(value: str | float, classes: Counter[str | float]) -> bool:
    others = [other for other in classes if other != value]
    if isinstance(value, str):
        # A class that is read as text may still be a number, as in -1, 0 and 1.
        return value.lower() in NO_LABEL_TEXTS and len(others) > 1 and not (value == "-1" and "1" in others)
    numbers = sorted(
        float(other) for other in others if other not in NO_LABEL_NUMBERS or 0 <= float(other) <= len(others)
    )
    is_numbered = len(numbers) > 1 and any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))
    if value == -1 and numbers == [0, 1]:
        return classes[value] <= STRAY_SHARE * classes.total()
    return value in NO_LABEL_NUMBERS and is_numbered and (value < 0 or value > 2 * numbers[-1])
