"""One recording of the sample app, shared by the whole test run."""

import os
import shutil
from pathlib import Path

import portalocker
import pytest


def record_sample_app(folder: Path) -> None:
    """Records every page that no destructive control stands before. The folder appears only once it is whole."""
    from tapgraph.ingest.recorders.explorer import explore
    from tapgraph.ingest.recorders.web import WebDevice
    from tapgraph.ingest.sample_app import serve_sample_app

    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    with serve_sample_app() as url, WebDevice(url) as device:
        assert explore(device, partial).finished
    partial.replace(folder)


@pytest.fixture(scope="session")
def sample_recording(tmp_path_factory):
    """Do not write in it. It is kept between runs only if TAPGRAPH_TEST_SAMPLE names a folder for it."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    folder = Path(os.environ.get("TAPGRAPH_TEST_SAMPLE") or shared / "sample-recording").expanduser().absolute()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with portalocker.Lock(folder.with_name(f"{folder.name}.lock"), timeout=600):
        if not (folder / "steps.jsonl").exists():
            record_sample_app(folder)
    return folder
