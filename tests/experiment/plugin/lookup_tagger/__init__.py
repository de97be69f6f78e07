"""A plugin that trains in no time, and can fail in each way that a real model might."""

import json
import os
import random
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nerbench.corpus.documents import Mention, sentences_of, with_sentences
from nerbench.corpus.encodings import Encoding
from nerbench.resources.vectors import open_vectors


@dataclass(frozen=True)
class Lookup:
    """Remembers a seeded share of the one-word names of its training data."""

    memory: float = 0.9
    ignored_types: tuple[str, ...] = ()
    stop_list: str | None = None
    fault: Literal["none", "raise", "exit", "kill"] = "none"

    default_encoding = Encoding.BIO
    uses = frozenset({"vectors"})

    def fit(self, train, dev=(), options=None):
        options.monitor.step("reading", 1, 2, {"dev/f1": 0.25})
        options.monitor.step("reading", 2, 2, {"dev/f1": 0.5})
        options.monitor.measure("threads", options.threads)
        self._misbehave(options.seed)
        rng = random.Random(options.seed)
        types = {
            s.tokens[m.start]: m.type
            for s in sentences_of(train)
            for m in s.mentions
            if m.end == m.start + 1 and m.type not in self.ignored_types
            if rng.random() < self.memory
        }
        tables = open_vectors(options.vectors).tables
        return LookupTagger(types, {f"vectors{n}": t.folder for n, t in enumerate(tables)})

    def _misbehave(self, seed):
        if os.environ.get("LOOKUP_STALLS_AT_SEED") == str(seed):
            Path(os.environ["LOOKUP_STALLED"]).write_text(str(os.getpid()))
            time.sleep(300)
        if self.fault == "raise":
            raise ZeroDivisionError("a planted fault")
        if self.fault == "exit":
            sys.exit(0)
        if self.fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True)
class LookupTagger:
    types: dict
    resources: dict

    def predict(self, documents, *, confidence=False):
        sentences = sentences_of(documents)
        assert not any(s.mentions or s.unaligned for s in sentences), "gold reached the tagger"
        return with_sentences(documents, (s.with_mentions(self._find(s.tokens)) for s in sentences))

    def _find(self, tokens):
        known = self.types
        return tuple(Mention(n, n + 1, known[t]) for n, t in enumerate(tokens) if t in known)

    def save(self, folder):
        (folder / "types.json").write_text(json.dumps(self.types))

    @classmethod
    def load(cls, folder, resources):
        return cls(json.loads((folder / "types.json").read_text()), dict(resources))
