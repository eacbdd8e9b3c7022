"""The turns of chats: who speaks, whether the last is an answer, and which prompts have several answers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Matches, Table
from dataset_audit.io.arrow import among, matches
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.io.types.turns import SAYS, TURN
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import mix_bits, string_keys
from dataset_audit.scan.runner import in_key_order
from dataset_audit.stats.ranks import first_of_each, run_starts
from dataset_audit.utils.arrays import Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

PROMPT_ROLES = ("user", "human")
ANSWER_ROLES = ("assistant", "gpt", "model", "bot", "function_call")
ROLES = (
    *PROMPT_ROLES,
    *ANSWER_ROLES,
    "system",
    "developer",
    "tool",
    "function",
    "observation",
    "ipython",
    "environment",
)


@dataclass(frozen=True, eq=False)
class Turns:
    """The turns of `count` chats, in order: the chat that each is in, its role and what it says."""

    count: int
    chats: Ints
    roles: pa.Array
    contents: pa.Array

    @classmethod
    def of(cls, transcripts: pa.Array) -> Turns:
        lists = pc.list_slice(pc.split_pattern(transcripts.fill_null(""), TURN), 1)
        pairs = pc.split_pattern(lists.flatten(), SAYS, max_splits=1)
        roles, contents = (pc.list_element(pairs, place) for place in (0, 1))
        return cls(len(transcripts), np.asarray(pc.list_parent_indices(lists)), roles, contents)

    @property
    def is_last(self) -> Mask:
        return np.roll(run_starts(self.chats), -1)

    def having(self, marked: Mask) -> Mask:
        """The chats that have a marked turn."""
        return np.bincount(self.chats[marked], minlength=self.count) > 0

    def first_prompts(self) -> pa.Array:
        """Of each chat, what the user says first."""
        prompts = np.flatnonzero(among(self.roles, PROMPT_ROLES))
        firsts, places = prompts[first_of_each(self.chats[prompts])], np.full(self.count, -1)
        places[self.chats[firsts]] = firsts
        return self.contents.take(pa.array(places, mask=places < 0))


def chat_columns(data: Dataset) -> list[str]:
    return [name for name in data.train.columns if is_chat(data, name) and data.roles.of[name] != "excluded"]


def is_chat(data: Dataset, column: str) -> bool:
    return data.type_of(column) is ColumnType.TEXT and data.schema.formats[column].notation.turns


def has_unknown_role(batch: Batch, column: str, roles: tuple[str, ...]) -> Mask:
    def flags(transcripts: pa.Array) -> Mask:
        turns = Turns.of(transcripts)
        return turns.having(~among(turns.roles, roles))

    return batch.by_level(column, flags, False)


def lacks_answer(batch: Batch, column: str, roles: tuple[str, ...]) -> Mask:
    """It has an empty answer, or ends without one. An unknown role may be a misspelt answer, and is not judged."""

    def flags(transcripts: pa.Array) -> Mask:
        turns = Turns.of(transcripts)
        answers = among(turns.roles, ANSWER_ROLES)
        ends_well = turns.having(turns.is_last & (answers | ~among(turns.roles, tuple({*roles} & {*ROLES}))))
        return ~ends_well | turns.having(answers & ~matches(turns.contents, r"\S"))

    return batch.by_level(column, flags, True)


@memoised
def conflicting_answers(data: Dataset, table: Table, column: str) -> tuple[int, Matches]:
    """How many prompts have several answers, and their rows. A prompt is all that comes before the last answer."""
    listed = table.rows_listed

    def digest(records: Hashes) -> tuple[int, Hashes]:
        prompts, answers, ids = in_key_order(records).T
        groups = np.cumsum(run_starts(prompts)) - 1
        is_mixed = np.bincount(groups, run_starts(prompts) | run_starts(answers)) > 1
        return int(is_mixed.sum()), ids[is_mixed[groups]]

    counts, parts = zip(*data.shuffle(partial(_prompts_and_answers, column=column), digest, table), strict=True)
    ids = np.sort(np.concatenate(parts)).astype(np.int64)
    return sum(counts), Matches(len(ids), ids[:listed])


def _prompts_and_answers(batch: Batch, column: str) -> Hashes:
    def keys(transcripts: pa.Array) -> Hashes:
        turns, found = Turns.of(transcripts), np.zeros((2, len(transcripts)), np.uint64)
        said = string_keys(pc.utf8_trim_whitespace(turns.contents))
        answers = turns.is_last & among(turns.roles, ANSWER_ROLES) & matches(turns.contents, r"\S")
        places = (np.arange(len(said)) - np.searchsorted(turns.chats, turns.chats)).astype(np.uint64)
        np.add.at(found[0], turns.chats[~answers], mix_bits(said + places)[~answers])
        found[1, turns.chats[answers]] = said[answers] | np.uint64(1)
        return found

    cells = batch.cells.column(column)
    found = np.c_[keys(cells.dictionary), np.zeros(2, np.uint64)][:, cells.indices.fill_null(-1).to_numpy()]
    return np.asarray(np.c_[found.T, batch.ids.view(np.uint64)][found.all(axis=0)])
