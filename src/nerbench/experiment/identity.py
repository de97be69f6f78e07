"""What a run's results depend on beyond its settings: its data, resources and code."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from os.path import isdir, isfile
from pathlib import Path
from typing import Any

from nerbench.archives import on_disk
from nerbench.corpus.loading import Corpus
from nerbench.experiment.jobs import Setup
from nerbench.experiment.schema import plain
from nerbench.features.sources import indexed
from nerbench.models.protocol import ResourceKind
from nerbench.storage import content_key, digest

#: Our packages that only show results, so that changing them repeats no run.
_PRESENTATION = {"cli", "report"}
_CLASS_NAME = re.compile(r"([A-Za-z_]\w*)(\.\w+)*[.:][A-Z]\w*")


class Inputs:
    """The hashes of jobs' inputs. Each input is read once, and so found missing before any run."""

    def __init__(self) -> None:
        self._resources = cache(_resources)
        self._code = cache(_code)
        self._digest = cache(digest)

    def of(self, setup: Setup, corpus: Corpus) -> dict[str, Any]:
        """The hashes for one job."""
        fields = setup.shown["model"]
        # A CRF's templates hold the classes and paths that its feature file names.
        texts = set(_texts([fields, plain(getattr(setup.model, "templates", []))]))
        packages = {found[1] for text in texts if (found := _CLASS_NAME.fullmatch(text))}
        files = {text for text in texts if isfile(text)}  # noqa: PTH113 (Path raises on odd text)
        files |= {v for v in fields.values() if isinstance(v, str) and v.strip("./") and isdir(v)}  # noqa: PTH112
        return {
            "data": dict(corpus.hashes),
            "resources": {
                kind: self._resources(kind, specs, corpus.language)
                for kind, specs in setup.resources.items()
                if specs
            },
            "files": {name: self._digest(Path(name)) for name in files},
            "code": {name: self._code(name) for name in packages | {"nerbench"}},
        }


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _code(package: str) -> str | None:
    """A hash of a package's source, which unlike its version number changes with every edit."""
    spec = find_spec(package)
    if spec is None:
        return None
    if spec.submodule_search_locations is None:
        return digest(Path(spec.origin)) if spec.origin and spec.has_location else None
    skipped = _PRESENTATION if package == "nerbench" else set()
    return content_key(
        {
            file.relative_to(root).as_posix(): digest(file)
            for root in map(Path, spec.submodule_search_locations)
            for file in root.rglob("*.py")
            if file.relative_to(root).parts[0] not in skipped
        }
    )


def _resources(kind: ResourceKind, specs: tuple[str, ...], language: str) -> list[dict[str, str]]:
    """Index or build the resources, once for all jobs, and name their contents."""
    folders = indexed(kind, specs, language)
    if kind == "kb":
        return [{"folder": folder.name} for folder in folders]
    from nerbench.resources.clusters import cluster_source
    from nerbench.resources.vectors import vector_source

    sources = map(vector_source if kind == "vectors" else cluster_source, specs)
    return [
        {"folder": folder.name, "sha256": digest(on_disk(source))}
        for folder, source in zip(folders, sources, strict=True)
    ]
