"""Scoring a tagger on a held-out split, and the figures and files that a run keeps of it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nerbench.corpus.documents import Document
from nerbench.corpus.formats.jsonl import write_jsonl
from nerbench.corpus.statistics import sizes
from nerbench.escaping import write_csv
from nerbench.evaluation.alignment import Alignment, Gold
from nerbench.evaluation.counts import Counts
from nerbench.evaluation.errors import ERROR_COLUMNS, errors
from nerbench.evaluation.scores import Average, Scores
from nerbench.experiment.keys import safe_name
from nerbench.experiment.predictions import save_mentions
from nerbench.experiment.record import ERRORS, GOLD_FILE, PREDICTIONS
from nerbench.models.protocol import Tagger
from nerbench.storage import derived


@dataclass(frozen=True)
class Tagged:
    """A tagger's output on the split `name`."""

    name: str
    gold: Sequence[Document]
    predicted: Sequence[Document]
    seconds: float

    @cached_property
    def alignment(self) -> Alignment:
        """The predicted mentions, matched with the gold ones."""
        return Gold(self.gold).align(self.predicted)

    @cached_property
    def scores(self) -> Scores:
        """The scores against the original gold spans."""
        return Scores.of(self.alignment)

    def metrics(self) -> dict[str, float]:
        """Scores and speed, under the names that a run logs."""
        scores = self.scores
        rows: dict[str, Counts | Average] = {"": scores.overall, "spans/": scores.spans}
        rows["macro/"] = scores.macro
        rows |= {f"types/{safe_name(name)}/": counts for name, counts in scores.types.items()}
        rows |= {f"parts/{safe_name(name)}/": counts for name, counts in scores.parts.items()}
        metrics = {
            f"{self.name}/{row}{measure}": getattr(counts, measure)
            for row, counts in rows.items()
            for measure in ("f1", "precision", "recall")
        }
        documents = sum(1 for document in self.gold for _ in document.contexts())
        return metrics | {
            f"{self.name}/ms_per_document": 1000 * self.seconds / documents,
            f"{self.name}/tokens_per_second": sizes(self.gold)["tokens"] / self.seconds,
        }

    def write(self, folder: Path) -> None:
        """Write the predicted mentions and the list of errors among a run's files."""
        save_mentions(folder / PREDICTIONS / f"{self.name}.npz", self.alignment.predicted)
        rows = (error.row for error in errors(self.alignment))
        write_csv(folder / ERRORS / f"{self.name}.csv", ERROR_COLUMNS, rows)

    def gold_folder(self, digest: str) -> Path:
        """The gold documents as a folder that every run on this split can share."""
        return derived("gold", digest, lambda folder: write_jsonl(folder / GOLD_FILE, self.gold))


def tag_split(tagger: Tagger, name: str, gold: Sequence[Document]) -> Tagged:
    """Time the tagger on a split, of which it sees the text alone."""
    text = [document.without_mentions() for document in gold]
    start = time.perf_counter()
    predicted = tagger.predict(text)
    return Tagged(name, gold, predicted, time.perf_counter() - start)
