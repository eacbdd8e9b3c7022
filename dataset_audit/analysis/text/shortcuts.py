"""The phrases of a text column that go with the label, and what a probe loses without them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from dataset_audit.analysis.experiments import on_rows
from dataset_audit.analysis.text.phrases import FEWEST_TEXTS, Contrast, Phrase, ShortcutToken, find_shortcut_tokens
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.findings import Impact
from dataset_audit.models.characters import Characters
from dataset_audit.models.cross_validation import MODEL_ROWS, learning_sample
from dataset_audit.models.tokens import Tokens, tokenised
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Ints
from dataset_audit.utils.caching import memoised

TARGET_RANGES = 4
# Writers often name their topic, but not this often.
NAMED_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class Corpus:
    """Sampled rows with a label and a text, each text once. `labels` are classes, or ranges of a numeric target."""

    sample: Batch
    tokens: Tokens
    labels: Ints
    names: tuple[str, ...]

    @property
    @memoised
    def cues(self) -> list[ShortcutToken]:
        return find_shortcut_tokens(self.tokens, self.labels)


@memoised
def corpus(data: Dataset, table: Table, column: str) -> Corpus:
    label = data.label
    sample = learning_sample(data) if table is data.train else label.labelled(table.sample).head(MODEL_ROWS)
    sample = sample.take(~sample.nulls(column))
    sample = sample.take(first_of_each(data.column(column).hasher(sample)))
    tokens = tokenised(sample.strings(column))
    if label.classes:
        return Corpus(sample, tokens, label.values(sample).astype(np.intp), label.classes)
    ranges = data.binning(label.column, TARGET_RANGES)
    return Corpus(sample, tokens, ranges.codes(sample), ranges.labels)


def own_names(texts: Corpus) -> list[ShortcutToken]:
    """The names of classes, if half of the classes or more have theirs in most of their texts and few others."""
    names = Tokens.of(Characters.of(texts.names))
    judged = np.flatnonzero(np.bincount(texts.labels) >= FEWEST_TEXTS)
    cues = []
    for number in judged:
        own = names.rows == number
        # `lost_card` may stand in a text as it is, or as two words.
        spellings = [hashes for hashes in (names.hashes[own], names.hashes[own & names.is_word]) if len(hashes)]
        for phrase in (Phrase.find(texts.tokens, hashes) for hashes in spellings):
            found = Contrast.of(phrase.present, texts.labels == number)
            telling = found.share >= max(NAMED_SHARE, 4 * found.elsewhere) and found.z >= critical_z(len(judged))
            if telling and found.inside >= FEWEST_TEXTS:
                cues.append(ShortcutToken(phrase, np.array([number]), found))
                break
    return cues if 2 * len(cues) >= len(judged) else []


def cost_of_losing(data: Dataset, column: str, phrases: Sequence[Phrase]) -> Impact | None:
    """A probe learns from the texts as they are, and is scored on others with and without these phrases."""
    sample = learning_sample(data)
    held = np.arange(len(sample)) % 3 == 0
    train, unseen = sample.take(~held), sample.take(held)
    spellings = sorted((phrase.text for phrase in phrases), key=len, reverse=True)
    texts = pc.utf8_normalize(unseen.strings(column), "NFKC")
    bare = pc.replace_substring_regex(texts, "(?i)" + "|".join(map(_pattern, spellings)), " ").dictionary_encode()
    place = unseen.cells.schema.get_field_index(column)
    stripped = Batch(unseen.cells.set_column(place, column, bare), unseen.ids, unseen.content)
    whole = np.arange(2 * len(unseen)) < len(unseen)
    experiment = on_rows(data, train, Batch.join([unseen, stripped]), whole, ~whole)
    return experiment.impact("as the texts are", "once new texts lack this")


def _pattern(spelling: str) -> str:
    """Matches a phrase however it is spaced, and not as part of a longer word."""
    first, last = (r"\b" if end.isascii() and end.isalnum() else "" for end in (spelling[0], spelling[-1]))
    return first + r"\s*".join(map(re.escape, spelling.split())) + last
