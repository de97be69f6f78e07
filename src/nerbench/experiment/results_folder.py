"""The default store: `mlflow.db`, with its artifacts as plain files in `mlartifacts` beside it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import BaseFileLock, FileLock
from sqlalchemy import URL

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"

#: The columns in which MLflow keeps absolute paths of artifacts.
_PATH_COLUMNS = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "logged_models": ("artifact_location",),
    "model_versions": ("source", "storage_location"),
}


def database_uri(database: Path) -> str:
    """The tracking URI of a SQLite file, whatever characters its path has."""
    return URL.create("sqlite", database=str(database)).render_as_string()


def artifact_root(database: Path) -> Path:
    """The folder of a database's artifacts."""
    return database.parent / ARTIFACTS


def lock(root: Path) -> BaseFileLock:
    """The lock under which whatever several runs share is written. A killed holder frees it."""
    return FileLock(root / ".lock")


def install(template: Path, database: Path) -> None:
    """Put a copy of an empty database in place, whole or not at all. Hold the `lock`."""
    draft = artifact_root(database) / ".draft.db"
    draft.with_name(f"{draft.name}-journal").unlink(missing_ok=True)
    shutil.copyfile(template, draft)
    with closing(sqlite3.connect(draft)) as connection, connection:
        default = (artifact_root(database) / "default").as_uri()
        connection.execute("UPDATE experiments SET artifact_location = ?", (default,))
    draft.replace(database)


def relocate(database: Path, former_root: str) -> None:
    """Point MLflow's own tools at the artifacts of a folder that has been moved or copied."""
    names = {"former": former_root, "root": artifact_root(database).as_uri()}
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        for table, columns in _PATH_COLUMNS.items():
            for column in columns:
                connection.execute(
                    f"UPDATE {table} SET {column} = :root || substr({column}, length(:former) + 1)"
                    f" WHERE instr({column} || '/', :former || '/') = 1",
                    names,
                )
