import json

import numpy as np
import pytest

from nerbench.cli.main import main
from nerbench.knowledge.base import KnowledgeBase
from nerbench.knowledge.matching import find_matches
from nerbench.knowledge.sources import open_knowledge


@pytest.fixture(scope="session")
def base_of(tmp_path_factory):
    """Opens a folder of files, given as text or as a list of entities."""

    def make(files):
        folder = tmp_path_factory.mktemp("lists")
        for name, contents in files.items():
            text = contents if isinstance(contents, str) else "\n".join(map(json.dumps, contents))
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        return open_knowledge(folder)

    return make


@pytest.fixture
def build(tmp_path):
    """Runs `nerbench kb build`, which must succeed."""

    def run(*arguments, out="kb"):
        assert main(["kb", "build", *map(str, arguments), "--out", str(tmp_path / out)]) == 0
        return KnowledgeBase(tmp_path / out)

    return run


@pytest.fixture
def refusal(tmp_path, capsys):
    """Runs `nerbench kb build`, which must fail, and gives its message."""

    def run(*arguments, out="kb"):
        assert main(["kb", "build", *map(str, arguments), "--out", str(tmp_path / out)]) == 1
        return capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def entities_of():
    """All entities of a small base, by name."""

    def read(kb):
        numbers = [number for number, is_list in enumerate(kb.owner_is_list) if not is_list]
        return {entity.name: entity for entity in map(kb.entity, numbers)}

    return read


@pytest.fixture(scope="session")
def listed_in():
    """The gazetteers that hold exactly this name."""

    def find(kb, name):
        matches = find_matches(kb, [name], np.array([0, 1]))
        return {kb.gazetteers[number] for number in matches.gazetteer}

    return find
