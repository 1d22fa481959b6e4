import os
import shutil
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which the project may not ship."""
    folder = os.environ.get("PILOTFISH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set PILOTFISH_DATA to the folder of real recordings")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Commands write logs and stores by default: keep those out of the checkout and the home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PILOTFISH_STORE", str(tmp_path / "default-store"))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """Installs the example plugin with pip, for this process and its children. Gives its robot."""
    source, site = tmp_path_factory.mktemp("plugin") / "source", tmp_path_factory.mktemp("site")
    shutil.copytree(Path(__file__).with_name("example_plugin"), source)
    install = ["install", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", *install, source], check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        yield source / "sled.toml"
