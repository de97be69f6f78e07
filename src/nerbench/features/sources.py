"""The vectors, clusters and knowledge bases that features read."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nerbench.features.templates import Template
from nerbench.resources.kinds import ResourceKind


class Source(NamedTuple):
    """A resource as `extract` is given it, and the folders that it lives in."""

    resource: Any = None
    folders: tuple[Path, ...] = ()

    @classmethod
    def at(cls, need: ResourceKind | None, folders: Sequence[Path]) -> "Source":
        """The resource in these folders."""
        resource: Any = None
        if need == "vectors":
            from nerbench.resources.vectors import VectorTable, WordVectors

            resource = WordVectors([VectorTable(folder) for folder in folders])
        elif need == "clusters":
            from nerbench.resources.clusters import BrownClusters

            resource = [BrownClusters(folder) for folder in folders]
        elif need == "kb":
            from nerbench.knowledge.base import KnowledgeBase

            resource = KnowledgeBase(*folders)
        return cls(resource, tuple(folders))


def indexed(kind: ResourceKind, specs: Sequence[str], language: str) -> list[Path]:
    """The folders of the resources that `specs` name, which are indexed or built on first use."""
    if kind == "vectors":
        from nerbench.resources.vectors import open_vectors

        return [table.folder for table in open_vectors(specs).tables]
    if kind == "clusters":
        from nerbench.resources.clusters import open_clusters

        return [open_clusters(spec).folder for spec in specs]
    from nerbench.knowledge.sources import open_knowledge

    return [open_knowledge(specs, language).folder]


class Sources:
    """A run's resources, each opened when a feature first needs it."""

    def __init__(
        self,
        specs: Mapping[ResourceKind, Sequence[str]],
        language: str = "en",
        note: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.specs, self.language, self.note = specs, language, note
        self.opened: dict[tuple[ResourceKind, tuple[str, ...]], Source] = {}

    def open(self, need: ResourceKind, specs: Sequence[str] = ()) -> Source | None:
        """The resource that `specs` name, or else the run's. None if there is neither."""
        key = need, tuple(specs or self.specs.get(need, ()))
        if key[1] and key not in self.opened:
            self.opened[key] = Source.at(need, indexed(*key, self.language))
        return self.opened.get(key)

    def of(self, template: Template) -> Source | None:
        """The resource of a template's feature: its own file if that exists, or else the run's."""
        need, path = template.feature.needs, template.path
        if need is None:
            return Source()
        if path and self.specs.get(need):
            own = Path(path).expanduser().exists()
            run, file = f"the run's {need}", f'its own "{path}"'
            self.note(f"{template.name} reads {file if own else run}, not {run if own else file}.")
            path = path if own else None
        return self.open(need, [path] if path else ())
