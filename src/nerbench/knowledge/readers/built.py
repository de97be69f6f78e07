"""A built base as a source, so that it can be joined with others."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from marisa_trie import Trie

from nerbench.knowledge.base import KnowledgeBase
from nerbench.knowledge.facts import BATCH_NAMES, Batch, Facts, Findings, hashed
from nerbench.knowledge.tables import Array, Groups, load_array, pack_lines


def read_built(folder: Path, findings: Findings) -> Iterator[Batch]:
    """The facts from which the same base would be built."""
    kb, empty = KnowledgeBase(folder), Facts().batch()
    findings.terms |= kb.terms
    classes = hashed(findings.declare(gazetteer) for gazetteer in kb.gazetteers)
    ids, owners = load_array(folder, "owner_id"), load_array(folder, "id_owner")
    yield empty | {
        "classes": np.column_stack([ids, classes[kb.owner_gazetteer]]),
        "same": np.column_stack([load_array(folder, "ids"), ids[owners]]),
        "lists": ids[kb.owner_is_list],
        "popular_ids": ids,
        "popularity": kb.owner_popularity,
    }
    for owner, (target,) in _slices(kb.links):
        yield empty | {"links": np.column_stack([ids[owner], ids[target]])}
    for owner, (lines, main, anchors) in _slices(kb.spellings):
        names = pack_lines(kb.texts(lines))
        yield empty | {"name_ids": ids[owner], "names": names, "main": main, "anchors": anchors}
    for start in range(0, len(kb.word_documents), BATCH_NAMES):
        linked, present = kb.word_documents[start : start + BATCH_NAMES].T
        words = _keys(kb.words, range(start, start + len(linked)))
        yield empty | {"words": words, "linked": linked, "present": present}


def _slices(groups: Groups) -> Iterator[tuple[Array, list[Array]]]:
    """The group and the columns of each row, a batch at a time."""
    count = len(groups.columns[0])
    for start in range(0, count, BATCH_NAMES):
        rows = np.arange(start, min(start + BATCH_NAMES, count))
        yield groups.group_of(rows), [column[rows] for column in groups.columns]


def _keys(trie: Trie, numbers: range) -> Array:
    return pack_lines([trie.restore_key(number) for number in numbers])
