"""Find the phrases that go with a class, each grown to its full length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array

from dataset_audit.analysis import privacy
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.tokens import Tokens
from dataset_audit.stats.ranks import run_starts
from dataset_audit.stats.significance import critical_z, share_gap_z
from dataset_audit.utils.arrays import Hashes, Ints, Mask

SEED_LENGTHS = (1, 2, 4)
MOST_SEEDS = 1_000
MOST_TOKENS = 60
# Fewer texts would show no pattern, and a quotation from them could name someone.
FEWEST_TEXTS = 10
# A phrase grows by a token that follows or precedes it this often.
AGREEMENT = 0.9
LEAST_GAP = 0.15
LONGEST_QUOTE = 100


@dataclass(frozen=True, eq=False)
class Phrase:
    """Some tokens in a row, and the position of the first of them wherever they appear in `tokens`."""

    tokens: Tokens
    firsts: Ints
    length: int

    @classmethod
    def find(cls, tokens: Tokens, hashes: Hashes) -> Phrase:
        firsts = np.flatnonzero(tokens.hashes[: max(len(tokens.hashes) - len(hashes) + 1, 0)] == hashes[0])
        for step, expected in enumerate(hashes[1:], 1):
            later = firsts + step
            firsts = firsts[(tokens.hashes[later] == expected) & (tokens.rows[later] == tokens.rows[firsts])]
        return cls(tokens, firsts, len(hashes))

    @property
    def hashes(self) -> Hashes:
        return self.tokens.hashes[self.firsts[0] : self.firsts[0] + self.length]

    @property
    def positions(self) -> Ints:
        return (self.firsts[:, None] + np.arange(self.length)).ravel()

    @property
    def present(self) -> Mask:
        """Which texts have it."""
        return np.bincount(self.tokens.rows[self.firsts], minlength=len(self.tokens.characters)) > 0

    @property
    def text(self) -> str:
        """As it is first written, less the full stop of the sentence before."""
        written = self.tokens.text(self.firsts[0], self.length)
        return written.lstrip(".,!?。 ") or written

    def quoted(self, data: Dataset) -> str:
        # Redacted before it is cut, since half an address is not recognised as one.
        text = privacy.redacted(data, self.text)
        return f'"{text}"' if len(text) <= LONGEST_QUOTE else f'"{text[:LONGEST_QUOTE]}..."'

    @property
    def words(self) -> list[str]:
        places = range(self.firsts[0], self.firsts[0] + self.length)
        return [self.tokens.text(place, 1) for place in places if self.tokens.is_word[place]]

    def grown(self) -> Phrase:
        """The longest phrase that nearly always surrounds this one."""
        phrase = self
        for backwards in (False, True):
            while phrase.length < MOST_TOKENS and (longer := phrase._longer(backwards)):
                phrase = longer
        return phrase

    def _longer(self, backwards: bool) -> Phrase | None:
        rows = self.tokens.rows
        beside = self.firsts - 1 if backwards else self.firsts + self.length
        inside = (beside >= 0) & (beside < len(rows))
        inside[inside] = rows[beside[inside]] == rows[self.firsts[inside]]
        met = self.tokens.hashes[beside[inside]]
        if not len(met):
            return None
        # A token that most of them share is also their median.
        agreeing = self.firsts[inside][met == np.sort(met)[len(met) // 2]]
        if len(agreeing) < AGREEMENT * len(self.firsts) or run_starts(rows[agreeing]).sum() < FEWEST_TEXTS:
            return None
        return Phrase(self.tokens, agreeing - backwards, self.length + 1)


@dataclass(frozen=True)
class Contrast:
    """How many texts have a phrase, out of how many: in the classes that carry it, and in the others."""

    inside: int
    inside_texts: int
    outside: int
    outside_texts: int

    @classmethod
    def of(cls, present: Mask, carrying: Mask) -> Contrast:
        counts = (present & carrying, carrying, present & ~carrying, ~carrying)
        return cls(*(int(mask.sum()) for mask in counts))

    @property
    def share(self) -> float:
        return self.inside / max(self.inside_texts, 1)

    @property
    def elsewhere(self) -> float:
        return self.outside / max(self.outside_texts, 1)

    @property
    def gap(self) -> float:
        return self.share - self.elsewhere

    @property
    def z(self) -> float:
        return share_gap_z(self.inside, self.inside_texts, self.outside, self.outside_texts)

    def z_above(self, other: Contrast) -> float:
        """How many standard errors this gap lies above another."""
        return float((self.gap - other.gap) / np.sqrt(self._variance + other._variance))

    @property
    def _variance(self) -> float:
        # Two pseudo-counts in each group (Agresti-Caffo) keep a share of 0 or 1 from seeming certain.
        groups = ((self.inside, self.inside_texts), (self.outside, self.outside_texts))
        return sum((count + 1) * (total - count + 1) / (total + 2) ** 3 for count, total in groups)


@dataclass(frozen=True, eq=False)
class ShortcutToken:
    """A phrase, and the classes whose texts carry it."""

    phrase: Phrase
    classes: Ints
    contrast: Contrast


def find_shortcut_tokens(tokens: Tokens, labels: Ints) -> list[ShortcutToken]:
    """The phrases that are much commoner in some classes than in the others, the most widespread first."""
    seeds = sorted(_seeds(tokens, labels), key=lambda seed: (-seed[0], seed[1].length))
    needed = critical_z(len(tokens.hashes))
    used = np.zeros(len(tokens.hashes), bool)
    shortcuts = []
    for _, seed in seeds[:MOST_SEEDS]:
        word_positions = seed.positions[tokens.is_word[seed.positions]]
        if used[word_positions if len(word_positions) else seed.positions].mean() >= AGREEMENT:
            continue
        phrase = seed.grown()
        if (shortcut := _shortcut(phrase, labels)).contrast.z >= needed and _is_strong(shortcut.contrast):
            used[phrase.positions] = True
            shortcuts.append(shortcut)
    return shortcuts


def apart_from(shortcuts: Sequence[ShortcutToken], named: Sequence[ShortcutToken]) -> list[ShortcutToken]:
    """The shortcuts that do not mostly lie within those already named, or around them."""
    taken = np.concatenate([np.empty(0, np.intp), *(shortcut.phrase.positions for shortcut in named)])
    within = (np.isin(each.phrase.positions, taken).reshape(-1, each.phrase.length).any(axis=1) for each in shortcuts)
    return [shortcut for shortcut, touching in zip(shortcuts, within, strict=True) if touching.mean() < 0.5]


def occurrences(tokens: Tokens, length: int) -> tuple[Ints, Ints, Mask]:
    """All n-grams, equal ones together: where each starts, its number, and whether it is its text's first."""
    firsts, hashes = tokens.phrases(length)
    order = np.argsort(hashes, kind="stable")
    firsts, starts = firsts[order], run_starts(hashes[order])
    return firsts, np.cumsum(starts) - 1, starts | run_starts(tokens.rows[firsts])


def _shortcut(phrase: Phrase, labels: Ints) -> ShortcutToken:
    present = phrase.present
    counts = np.bincount(labels, present)
    shares = counts / np.maximum(np.bincount(labels), 2 * FEWEST_TEXTS)
    classes = np.flatnonzero(shares >= 0.6 * shares.max())
    classes = classes[np.argsort(-shares[classes], kind="stable")]
    return ShortcutToken(phrase, classes, Contrast.of(present, np.isin(labels, classes)))


def _is_strong(contrast: Contrast) -> bool:
    return contrast.gap >= LEAST_GAP and contrast.share >= 1.6 * contrast.elsewhere


def _seeds(tokens: Tokens, labels: Ints) -> Iterator[tuple[float, Phrase]]:
    """Short phrases that many texts of one class have, each with how much commoner it is there."""

    sizes = np.bincount(labels)
    for length in SEED_LENGTHS:
        firsts, numbers, once = occurrences(tokens, length)
        bounds = np.flatnonzero(np.append(run_starts(numbers), True))
        cells = (numbers[once], labels[tokens.rows[firsts[once]]])
        table = csr_array((np.ones(once.sum()), cells), shape=(len(bounds), len(sizes))).tocoo()
        others = np.bincount(table.row, table.data)[table.row] - table.data
        gaps = table.data / sizes[table.col] - others / np.maximum(len(labels) - sizes[table.col], 1)
        strong = np.flatnonzero((table.data >= FEWEST_TEXTS) & (gaps >= LEAST_GAP))
        for number, gap in zip(table.row[strong], gaps[strong], strict=True):
            yield float(gap), Phrase(tokens, firsts[bounds[number] : bounds[number + 1]], length)
