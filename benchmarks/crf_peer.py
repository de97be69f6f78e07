"""The default feature CRF as python-crfsuite's users write it: a dictionary for each token."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pycrfsuite

from nerbench.corpus.documents import Document, sentences_of
from nerbench.corpus.encodings import Encoding, LabelSet
from nerbench.resources.vectors import WordVectors

WINDOW = (-2, -1, 0, 1, 2)
DIGIT, NUMBER = re.compile(r"\d"), re.compile(r"[.,]*\d[\d.,]*")


class Peer:
    """The same features, labels and settings as `FeatureCrf()`."""

    def __init__(self, vectors: WordVectors | None, path: Path) -> None:
        self.vectors, self.path = vectors, str(path)
        dimensions = range(vectors.dimension if vectors else 0)
        self.vector_keys = {at: [f"v[{at}]={i}" for i in dimensions] for at in WINDOW}
        self.vector = cache(self._vector)

    def _vector(self, word: str) -> list[float] | None:
        [vector], [[found]] = self.vectors.lookup([word])
        return (vector / (np.linalg.norm(vector) or 1)).tolist() if found else None

    def _add(self, item: dict[str, float], word: str, at: int) -> None:
        shape = "".join(
            ("A" if c.isupper() else "a") if c.isalpha() else "0" if c.isdigit() else c
            for c in word
        )
        item[f"word[{at}]={word}"] = item[f"shape[{at}]={shape}"] = 1.0
        for length in range(1, min(4, len(word)) + 1):
            item[f"suffix[{at}]={word[-length:]}"] = 1.0
        if word[0].isupper():
            item[f"capital[{at}]"] = 1.0
        if word.isupper():
            item[f"capitals[{at}]"] = 1.0
        if DIGIT.search(word):
            item[f"digit[{at}]"] = 1.0
            if NUMBER.fullmatch(word):
                item[f"number[{at}]"] = 1.0
        if unicodedata.category(word[0])[0] == "P":
            item[f"punctuation[{at}]"] = 1.0
        elif self.vectors and (vector := self.vector(word)):
            item.update(zip(self.vector_keys[at], vector, strict=True))
        elif self.vectors:
            item[f"unknown[{at}]"] = 1.0

    def items(self, tokens: Sequence[str]) -> list[dict[str, float]]:
        """The attributes of each token."""
        items = [{"bias": 1.0} for _ in tokens]
        for t, item in enumerate(items):
            for at in WINDOW:
                if 0 <= t + at < len(tokens):
                    self._add(item, tokens[t + at], at)
        return items

    def fit(self, train: Sequence[Document], algorithm: str, iterations: int) -> None:
        """Train, and open the model."""
        sentences = sentences_of(train)
        self.labels = LabelSet.of(sentences, Encoding.BILOU)
        gold = iter(self.labels.encode(sentences).tolist())
        trainer = pycrfsuite.Trainer(algorithm, verbose=False)
        wanted = {"c1": 0.01, "c2": 0.001, "max_iterations": iterations, "feature.minfreq": -1e30}
        trainer.set_params({name: wanted[name] for name in trainer.params() if name in wanted})
        for sentence in sentences:
            trainer.append(self.items(sentence.tokens), [str(next(gold)) for _ in sentence.tokens])
        trainer.train(self.path)
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(self.path)

    def tag(self, documents: Sequence[Document]) -> list[list[str]]:
        """The labels of each sentence. Decoding them to mentions is not part of the peer's time."""
        return [self.tagger.tag(self.items(s.tokens)) for s in sentences_of(documents)]
