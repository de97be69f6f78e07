"""Finding the file of each split: the user's own, or a named corpus's, downloaded if open."""

from importlib.resources import files
from pathlib import Path

from nerbench import downloads
from nerbench.archives import on_disk
from nerbench.configs import packages
from nerbench.corpus.settings import SPLITS, DataSettings
from nerbench.errors import InputError, NerbenchError
from nerbench.storage import data_folder

PACKAGED = "pkg://"


def splits_of(settings: DataSettings) -> list[str]:
    """The splits that come as files."""
    return [split for split in SPLITS if split in settings.files or getattr(settings, split)]


def locate(settings: DataSettings, split: str) -> Path:
    """The file or folder of one of those splits."""
    if own := getattr(settings, split):
        path = Path(own).expanduser()
        if not on_disk(path).exists():
            remedy = f"Check data.{split}. A relative path starts at {Path.cwd()}."
            raise InputError(path, "no such file or folder.", remedy=remedy)
        return path
    home = _filled(settings.home or f"corpora/{settings.name}", settings)
    folder = Path(settings.folder).expanduser() if settings.folder else _folder(home)
    names = [_filled(name, settings) for name in settings.files[split]]
    for name in names:
        if on_disk(folder / name).exists():
            return folder / name
    if not (settings.obtain or settings.folder):
        wanted = "".join(names[0].partition(".zip")[:2])
        relative = f"{home}/{wanted}"
        if relative in downloads.sources():
            downloads.fetch(relative)
        elif settings.url:
            downloads.fetch_url(f"{_filled(settings.url, settings)}/{wanted}", None, relative)
        if (folder / wanted).exists():
            return folder / names[0]
    cause = f"the {split} split of {settings.name} is not here. It is called {' or '.join(names)}."
    remedy = "Put it in that folder, or name the folder that holds it with data.folder."
    raise InputError(folder, cause, remedy=f"{settings.obtain or ''}\n{remedy}".strip())


def _folder(home: str) -> Path:
    if not home.startswith(PACKAGED):
        return data_folder() / home
    package, _, inside = home.removeprefix(PACKAGED).partition("/")
    if package not in {"nerbench", *packages()}:
        raise NerbenchError(
            f'data.home names the package "{package}", which has not registered any configs.\n'
            'Give it an entry point in the group "nerbench.configs".'
        )
    return Path(str(files(package))) / inside


def _filled(template: str, settings: DataSettings) -> str:
    return template.replace("{language}", settings.language_code).replace(
        "{treebank}", settings.treebank or ""
    )
