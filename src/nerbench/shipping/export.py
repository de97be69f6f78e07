"""A self-contained model: the tagger, its resources and a card, for another machine."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerbench.errors import InputError
from nerbench.models.protocol import Tagger
from nerbench.shipping import store
from nerbench.shipping.about import About
from nerbench.shipping.card import model_card
from nerbench.storage import atomic_path

#: The folders of an absolute path that opens a value, or an item in a list such as "[a,b]".
_FOLDERS = re.compile(r"""(^|[\[,] ?['"]?)(?:~?/|[A-Za-z]:[\\/])[^,\[\]]*[\\/](?=[^,\]])""")


def export_model(tagger: Tagger, folder: Path, about: About, *, overwrite: bool = False) -> None:
    """Write `folder`, which must be new or empty or, with `overwrite`, an earlier model."""
    check_destination(folder, overwrite=overwrite)
    about = replace(about, settings=_private(about.settings), provenance=_private(about.provenance))
    with atomic_path(folder.resolve()) as draft:
        store.copy_resources(tagger.resources.values(), draft / store.RESOURCES)
        draft.mkdir(exist_ok=True)
        (draft / store.CARD).write_text(model_card(about, tagger.resources), encoding="utf-8")
        store.write_model(tagger, draft, about)


def check_destination(folder: Path, *, overwrite: bool = False) -> None:
    """Refuse a destination at which an export would destroy something."""
    if not folder.exists():
        return
    new = "Name a new folder."
    if not folder.is_dir():
        raise InputError(folder, "this is a file.", remedy=new)
    if folder.samefile(Path.cwd()):
        raise InputError(folder, "a model needs a folder of its own, not this one.", remedy=new)
    names = {entry.name for entry in folder.iterdir()}
    ours = {store.MANIFEST, store.TAGGER, store.RESOURCES, store.CARD}
    if names and not {store.MANIFEST, store.TAGGER} <= names <= ours:
        raise InputError(folder, "the folder holds files that are not a model's.", remedy=new)
    if names and not overwrite:
        remedy = "Name a new folder, or replace it with --overwrite (in Python, overwrite=True)."
        raise InputError(folder, "the folder already holds a model.", remedy=remedy)


def _private(value: Any) -> Any:
    """The value with absolute paths cut to their last name: an export leaves its maker's hands."""
    if isinstance(value, Mapping):
        return {_private(key): _private(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_private(item) for item in value]
    return _FOLDERS.sub(r"\1", str(value)) if isinstance(value, str | Path) else value
