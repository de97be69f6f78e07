"""`nerbench --help`: the commands, the keys and every installed config."""

from collections.abc import Mapping
from textwrap import fill

from nerbench import configs
from nerbench.cli.main import COMMANDS
from nerbench.experiment.groups import GROUPS, our_sweeps

HEAD = """\
Train, compare and ship named-entity taggers.

usage: nerbench [KEY=VALUE ...]        train, score and log one run
       nerbench -m KEY=A,B ...         run every combination that is not logged yet
       nerbench COMMAND [--help] ...

examples:
  nerbench model=knowledge_crf data=conll2003 kb=english
  nerbench data=custom data.train=a.conll data.dev=b.conll data.test=c.conll
  nerbench -m model=affix_lstm data.fraction=0.05,0.1
  nerbench -m sweep=encodings data=conll2003 hydra/launcher=joblib"""

KEYS = {
    "model, data": "the system (feature_crf) and the corpus (sample), from the configs below",
    "features": "a CRF's feature set: a config below, or a YAML or NERPy JSON file",
    "sweep": "a sweep below, or a YAML file",
    "encoding": "io, iob1, bio or bilou (the model's own)",
    "seed": "chooses the sample and seeds training (0)",
    "vectors, clusters, kb": "a name, a path or a [list]; a model takes those it uses (kb=builtin)",
    "data.fraction": "the share of training documents to use (1)",
    "data.train, .dev, .test": "your own files, with data=custom",
    "data.KEY, model.KEY": 'any other key that "--cfg job" shows',
    "threads": "threads for each job (the cores, shared among the jobs)",
    "name": "the run's name (the model and what varies)",
    "save_model": "keep the trained model with the run (true)",
    "force": "repeat a sweep's jobs that are logged already (false)",
    "hydra/launcher": "joblib for all cores, or submitit_slurm for a cluster",
}

OPTIONS = {
    "-m, --multirun": "run a sweep",
    "--cfg job": "print every setting of each job, and run nothing",
    "--config-dir DIR": "add the configs in DIR/model, DIR/data, DIR/features and DIR/sweep",
    "-sc install=bash": 'tab completion: eval "$(nerbench -sc install=bash)"; also zsh and fish',
    "--version": "print the version",
}

ENVIRONMENT = {
    "MLFLOW_TRACKING_URI": "where runs are logged (./mlflow.db)",
    "NERBENCH_DATA": "the folder of corpora and resources",
    "NERBENCH_CACHE": "the folder of indexes and other derived files",
}


def main(_arguments: list[str]) -> int:
    """Print the help."""
    sections = {
        "commands": COMMANDS,
        "keys": KEYS,
        "configs": {f"{group}=": ", ".join(_names(group)) for group in GROUPS},
        "options": OPTIONS,
        "environment": ENVIRONMENT,
    }
    print(HEAD, *(f"{title}:\n{_rows(rows)}" for title, rows in sections.items()), sep="\n\n")
    return 0


def _names(group: str) -> list[str]:
    return sorted({*configs.config_files(group), *(our_sweeps() if group == "sweep" else ())})


def _rows(rows: Mapping[str, str]) -> str:
    indent = max(map(len, rows)) + 4
    return "\n".join(
        fill(text, 100, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent)
        for name, text in rows.items()
        if text
    )
