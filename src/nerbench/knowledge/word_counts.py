"""The last step of a build: the counts behind Equations 1 and 2, for each word."""

from collections import defaultdict
from itertools import compress, count
from pathlib import Path

import numpy as np
from marisa_trie import Trie

from nerbench.knowledge.entities import Owners
from nerbench.knowledge.names import POSITIONS, positions, word_key
from nerbench.knowledge.spool import Spool
from nerbench.knowledge.tables import Array, Groups, Tally, save_arrays, unpack_lines


def write_word_counts(folder: Path, facts: Spool, names: Spool, owners: Owners) -> int:
    """Store how often each word stands at each position in each gazetteer, and is linked.

    Returns the number of words in all typed names.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    width = len(owners.gazetteers) * len(POSITIONS)
    tally = Tally()
    for owner, packed in names.read("owner", "forms"):
        forms = unpack_lines(packed)
        lengths = np.array([form.count(" ") + 1 for form in forms], dtype=np.int64)
        words = np.array([numbers[word_key(word)] for word in " ".join(forms).split()], np.int64)
        cells = np.repeat(owners.gazetteer[owner], lengths) * len(POSITIONS) + positions(lengths)
        tally.add(words * width + cells)
    for packed, linked in facts.read("words", "linked"):
        for word in compress(unpack_lines(packed), linked.tolist()):
            numbers.setdefault(word, len(numbers))
    numbers = dict(numbers)

    trie = Trie(numbers, num_tries=1)
    trie.save(str(folder / "words.marisa"))
    stored = np.array([trie[word] for word in numbers], dtype=np.int64)
    keys, counts = tally.totals()
    words, cells = stored[keys // width], (keys % width).astype(np.int32)
    order = np.argsort(words, kind="stable")
    Groups.save(folder, "words", words[order], len(trie), cell=cells[order], count=counts[order])
    _write_link_counts(folder, facts, numbers, stored)
    typed = np.array([gazetteer.type is not None for gazetteer in owners.gazetteers])
    return int(counts[typed[cells // len(POSITIONS)]].sum(dtype=np.float64))


def _write_link_counts(folder: Path, facts: Spool, numbers: dict[str, int], stored: Array) -> None:
    documents = np.zeros((len(stored), 2), dtype=np.float32)  # That link the word; that hold it.
    for packed, linked, present in facts.read("words", "linked", "present"):
        found = np.array([numbers.get(word, -1) for word in unpack_lines(packed)], dtype=np.int64)
        documents[stored[found[found >= 0]]] += np.column_stack([linked, present])[found >= 0]
    save_arrays(folder, word_documents=documents if documents.any() else documents[:0])
