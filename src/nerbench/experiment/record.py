"""A logged run, and the layout that `recording` writes.

RUN/artifacts/predictions/   test.conll, SPLIT.npz, training_names.json
RUN/artifacts/errors/        test.csv, dev.csv
RUN/artifacts/model/         the saved model
shared/                      gold splits and resources, named after their contents
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

from nerbench.corpus.documents import Document
from nerbench.corpus.formats import ReadOptions, read
from nerbench.errors import NerbenchError
from nerbench.evaluation.mentions import MentionTable
from nerbench.experiment.artifacts import SHARED
from nerbench.experiment.keys import Setting, from_text, safe_name
from nerbench.experiment.predictions import load_mentions, tagged_with
from nerbench.experiment.store import Store, mlflow, store_errors
from nerbench.shipping.store import StoredModel, open_model

Split = Literal["test", "dev"]

VERSION = 1
PREDICTIONS, ERRORS, MODEL = "predictions", "errors", "model"
GOLD_FILE, NAMES_FILE = "gold.jsonl", "training_names.json"


class Tag:
    """The MLflow tags of a run."""

    VERSION = "nerbench.version"
    JOB = "nerbench.job"
    #: The keys that the user or the sweep set, as a JSON list.
    CHOSEN = "nerbench.chosen"
    #: Prefixes, each followed by a name: of a sweep; of an entry of `Run.about`, as JSON.
    SWEEP = "nerbench.sweep."
    ABOUT = "nerbench.about."
    #: MLflow shows this one as the run's description.
    NOTES = "mlflow.note.content"


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. Its files are read when they are asked for."""

    id: str
    name: str
    started: datetime
    #: Runs with the same job had the same settings, data, resources and code.
    job: str
    #: Every named sweep that has needed this run.
    sweeps: tuple[str, ...]
    settings: Mapping[str, Setting] = field(repr=False)
    chosen: tuple[str, ...] = field(repr=False)
    metrics: Mapping[str, float] = field(repr=False)
    #: Provenance: "corpus", "hashes", "resources", "versions", "threads", "notes" and others.
    about: Mapping[str, Any] = field(repr=False)
    store: Store = field(repr=False)

    @classmethod
    def of(cls, logged: mlflow.entities.Run, store: Store) -> Self:
        """Read MLflow's entry for a run."""
        info, tags = logged.info, logged.data.tags
        if int(tags[Tag.VERSION]) > VERSION:
            raise NerbenchError(
                f"run {info.run_id} has record version {tags[Tag.VERSION]}, which is newer than "
                f"this release reads ({VERSION}).\nUpgrade nerbench."
            )
        return cls(
            id=info.run_id,
            name=info.run_name,
            started=datetime.fromtimestamp(info.start_time / 1000, UTC),
            job=tags[Tag.JOB],
            sweeps=tuple(sorted(_under(Tag.SWEEP, tags).values())),
            settings={key: from_text(text) for key, text in sorted(logged.data.params.items())},
            chosen=tuple(json.loads(tags[Tag.CHOSEN])),
            metrics=logged.data.metrics,
            about={name: json.loads(text) for name, text in _under(Tag.ABOUT, tags).items()},
            store=store,
        )

    @property
    def test_data(self) -> str:
        """The hash of the test split."""
        return str(self.about["hashes"]["test"])

    @property
    def dev_data(self) -> str | None:
        """The hash of the dev split, where one was scored."""
        return str(self.about["hashes"]["dev"]) if "dev/f1" in self.metrics else None

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the scores must know."""
        return tuple(self.about["notes"])

    def gold(self, split: Split = "test") -> list[Document]:
        """The split with its original mentions. Runs share this list: do not change it."""
        return _read_gold(self._fetch(f"{SHARED}/gold-{self._scored(split)}") / GOLD_FILE)

    def mentions(self, split: Split = "test") -> MentionTable:
        """The predicted mentions, as columns."""
        self._scored(split)
        return load_mentions(self._own(PREDICTIONS) / f"{split}.npz")

    def predicted(self, split: Split = "test") -> list[Document]:
        """The split with the predicted mentions."""
        return tagged_with(self.mentions(split), self.gold(split))

    def training_names(self) -> frozenset[str]:
        """The text of every mention that was trained on."""
        return frozenset(json.loads((self._own(PREDICTIONS) / NAMES_FILE).read_bytes()))

    def model_folder(self) -> Path:
        """The saved model, which finds its `resources` by their names."""
        if self.settings.get("save_model") is False:
            raise NerbenchError(f"run {self.name} kept no model.\nRepeat it with save_model=true.")
        return self._own(MODEL)

    def resources(self) -> dict[str, Path]:
        """The store's copy of each folder that the model reads."""
        names = self.about["resources"]
        return {role: self._fetch(f"{SHARED}/{Path(name).name}") for role, name in names.items()}

    def stored_model(self) -> StoredModel:
        """The saved model, checked and with its resources found."""
        return open_model(self.model_folder(), [path.parent for path in self.resources().values()])

    def _scored(self, split: Split) -> str:
        if digest := self.test_data if split == "test" else self.dev_data:
            return digest
        raise NerbenchError(f"run {self.name} has no predictions for dev: none was held out.")

    def _own(self, folder: str) -> Path:
        return self._fetch(f"{self.id}/artifacts/{folder}")

    def _fetch(self, path: str) -> Path:
        with store_errors(self.store.uri):
            return self.store.artifacts.get(path)


def sweep_tag(sweep: str | None) -> dict[str, str]:
    """The tag that makes a run part of a named sweep."""
    return {Tag.SWEEP + safe_name(sweep): sweep} if sweep else {}


def _under(prefix: str, tags: Mapping[str, str]) -> dict[str, str]:
    return {key.removeprefix(prefix): text for key, text in tags.items() if key.startswith(prefix)}


@lru_cache(maxsize=16)
def _read_gold(path: Path) -> list[Document]:
    return list(read(path, ReadOptions(format="jsonl")).documents)
