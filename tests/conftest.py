import os
import signal
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parent.parent
REAL_DATA = Path(os.environ.get("NERBENCH_DATA") or ROOT.parent / "shared" / "data").absolute()


@pytest.fixture(scope="session", autouse=True)
def isolated_folders(tmp_path_factory):
    """No test reads the user's data folder, cache or MLflow store unless it asks to."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NERBENCH_DATA", str(base / "data"))
        patch.setenv("NERBENCH_CACHE", str(shared / "cache"))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture
def real_data(monkeypatch):
    """The folder of real corpora, which are not ours to ship, as the data folder."""
    if not (REAL_DATA / "corpora").is_dir():
        pytest.skip("the real corpora are absent: point NERBENCH_DATA at them")
    monkeypatch.setenv("NERBENCH_DATA", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture(scope="session")
def cases():
    """Small inputs that break other tools, each with a NAME.expected.json."""
    return ROOT / "tests" / "cases"


@pytest.fixture
def file_server(tmp_path_factory):
    """An empty `folder` that is served on loopback at `url`."""
    folder = tmp_path_factory.mktemp("served")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(folder=folder, url=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
