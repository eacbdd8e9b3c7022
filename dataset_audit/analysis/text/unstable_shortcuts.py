"""Phrases that tell the label in one split, or in some sources, and not in the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.sources.detection import known_sources
from dataset_audit.analysis.text.artefacts import is_stop_phrase
from dataset_audit.analysis.text.phrases import FEWEST_TEXTS, Contrast, Phrase, ShortcutToken
from dataset_audit.analysis.text.shortcuts import Corpus, corpus
from dataset_audit.data.dataset import Dataset
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.significance import critical_z

# A link has faded where it is under this share of its full strength.
FADED = 0.25
SOURCES_COMPARED = 20

Compared = tuple[ShortcutToken, Contrast, Contrast]


@dataclass(frozen=True, eq=False)
class UnstableShortcuts:
    """Cues, each with its contrast where it is strong and where it is weak. `grouping` is None for two splits."""

    cues: Sequence[ShortcutToken]
    strong: Sequence[Contrast]
    weak: Sequence[Contrast]
    strong_in: str
    weak_in: str
    grouping: Grouping | None = None


def unstable_shortcuts(
    data: Dataset, column: str, cues: Sequence[ShortcutToken], least_gap: float
) -> Iterator[UnstableShortcuts]:
    """Test these training cues in each held-out table and source, and each held-out table's own cues in train."""
    train = corpus(data, data.train, column)
    for table in data.held_out:
        held = corpus(data, table, column)
        if len(held.sample) < 2 * FEWEST_TEXTS:
            continue
        yield from _faded(_elsewhere(cues, held), train, "train", table.name)
        own = [cue for cue in held.cues if cue.contrast.gap >= least_gap and not is_stop_phrase(cue.phrase)]
        yield from _faded(_elsewhere(own, train), held, table.name, "train")
    for grouping in known_sources(data) if cues else ():
        yield from _faded(_by_source(cues, train, grouping), train, "some sources", "other sources", grouping)


def _faded(
    compared: Iterable[Compared], texts: Corpus, strong_in: str, weak_in: str, grouping: Grouping | None = None
) -> Iterator[UnstableShortcuts]:
    # Each cue was picked from all the words of the texts for its strength, and the bar allows for that.
    needed = critical_z(len(texts.tokens.hashes))
    found = [
        (cue, strong, weak)
        for cue, strong, weak in compared
        if min(weak.inside_texts, weak.outside_texts) >= FEWEST_TEXTS
        and weak.gap <= FADED * strong.gap
        and strong.z_above(weak) >= needed
    ]
    if found:
        cues, strong, weak = zip(*found, strict=True)
        yield UnstableShortcuts(cues, strong, weak, strong_in, weak_in, grouping)


def _elsewhere(cues: Sequence[ShortcutToken], other: Corpus) -> Iterator[Compared]:
    for cue in cues:
        present = Phrase.find(other.tokens, cue.phrase.hashes).present
        yield cue, cue.contrast, Contrast.of(present, np.isin(other.labels, cue.classes))


def _by_source(cues: Sequence[ShortcutToken], texts: Corpus, grouping: Grouping) -> Iterator[Compared]:
    """The largest sources are parted into strong and weak on half of the texts, and compared on the other half."""
    keys = grouping.keys(texts.sample)
    names, sizes = np.unique(keys[keys != 0], return_counts=True)
    sources = [keys == name for name in names[np.argsort(-sizes, kind="stable")[:SOURCES_COMPARED]]]
    tried = np.arange(len(keys)) % 2 == 0
    for cue in cues:
        present, carrying = cue.phrase.present, np.isin(texts.labels, cue.classes)
        sides = np.zeros((2, len(keys)), bool)
        for rows in sources:
            trial = Contrast.of(present[rows & tried], carrying[rows & tried])
            if trial.inside_texts >= FEWEST_TEXTS / 2:
                sides[int(trial.gap < cue.contrast.gap / 2)] |= rows & ~tried
        strong, weak = (Contrast.of(present[rows], carrying[rows]) for rows in sides)
        if weak.inside_texts >= strong.inside_texts / 3:
            yield cue, strong, weak
