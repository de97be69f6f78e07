"""Opening word vectors, beside gensim."""

import gzip
import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Measure, Row, isolated, timed
from nerbench.resources.vectors import open_vectors, vector_source

WORDS = ["the", "Germany", "tournament"]


def _ours(path: Path, cache: Path) -> Measure:
    os.environ["NERBENCH_CACHE"] = str(cache)
    return Measure(timed(lambda: open_vectors([str(path)]).lookup(WORDS))[0])


def _gensim(path: Path) -> Measure:
    from gensim.models import KeyedVectors

    return Measure(timed(lambda: KeyedVectors.load_word2vec_format(path)[WORDS])[0])


def opening(folder: Path) -> Iterator[Row]:
    """Index a text file of 29,770 vectors of 300 values, and then open it again."""
    path = folder / "vectors.txt"
    path.write_bytes(gzip.decompress(vector_source("conll-spacy-300").read_bytes()))
    peer = isolated(_gensim, path)
    yield Row("Indexing vectors, once", isolated(_ours, path, folder), peer, "gensim")
    yield Row("Opening indexed vectors", isolated(_ours, path, folder), peer, "gensim", target=100)


BENCHMARKS = [opening]
