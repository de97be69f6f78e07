"""What `nox -s package` checks of an installed wheel, after a sweep in the current folder."""

from pathlib import Path

import nerbench
from nerbench.experiment.results import load_runs

source = Path(__file__).parents[1] / "src" / "nerbench"
installed = Path(nerbench.__file__).parent
assert installed != source

files = [path for path in source.rglob("*.*") if "__pycache__" not in path.parts]
missing = [path for path in files if not (installed / path.relative_to(source)).exists()]
assert not missing, f"the wheel lacks {missing}"

scores = [run.metrics["test/f1"] for run in load_runs()]
assert len(scores) == 2, scores
assert min(scores) > 0, scores
