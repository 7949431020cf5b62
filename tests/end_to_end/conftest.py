"""Fixtures for tests that run the built programs. WAVEGATE_BIN names their folder; the default is build/bin.

    def test_clean(wavegate, cases):
        report = wavegate.check(cases / "gfx90a-barrier-without-wait.good.s", status=0)
        assert report["summary"]["kernels"] == 1
"""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Fixtures that a machine may lack, and what tests/list-skips calls the tests that use them.
GROUPS = {"corpus": "corpus", "chromium": "browser", "description": "bot", "hip": "hip"}


def pytest_collection_modifyitems(items):
    for item in items:
        item.user_properties += [("group", GROUPS[name]) for name in item.fixturenames if name in GROUPS]


class Wavegate:
    def __init__(self, path):
        self.path = path

    def run(self, *args, status=None, timeout=300, **options):
        """Runs wavegate and returns the finished process, whose exit status must be `status` if given."""
        process = subprocess.run([self.path, *map(str, args)], capture_output=True, encoding="utf-8",
                                 timeout=timeout, **options)
        if status is not None:
            assert process.returncode == status, process.stdout[-4000:] + process.stderr[-4000:]
        return process

    def json(self, *args, **options):
        """Runs a command that takes --format, and returns its JSON report."""
        process = self.run(*args, "--format", "json", **options)
        assert process.stdout, process.stderr
        return json.loads(process.stdout)

    def check(self, *args, **options):
        return self.json("check", *args, **options)

    def refusal(self, *args, **options):
        """Runs a `wavegate check` that must exit with 2, and returns its message."""
        return self.run("check", *args, status=2, **options).stderr


@pytest.fixture(scope="session")
def wavegate():
    return Wavegate(Path(os.environ.get("WAVEGATE_BIN", ROOT / "build" / "bin")) / "wavegate")


@pytest.fixture(scope="session")
def root():
    """The top of the source tree."""
    return ROOT


@pytest.fixture(scope="session")
def cases():
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def corpus():
    """The folder that holds Debian's GEMM libraries. Skips the test if they cannot be had."""
    folder = Path(os.environ.get("WAVEGATE_CORPUS", Path.home() / ".cache" / "wavegate-corpus"))
    process = subprocess.run([ROOT / "tests" / "get-corpus", folder], capture_output=True, encoding="utf-8")
    if process.returncode != 0:
        pytest.skip(f"the Debian corpus could not be obtained: {process.stderr.strip()[-300:]}")
    return folder


@pytest.fixture(scope="session")
def hip():
    """The folder that tests/get-hip fills. Skips the test if that cannot be done."""
    process = subprocess.run([ROOT / "tests" / "get-hip"], capture_output=True, encoding="utf-8")
    if process.returncode != 0:
        pytest.skip(f"HIP could not be obtained: {process.stderr.strip()[-300:]}")
    return Path(process.stdout.strip())


@pytest.fixture(scope="session")
def triton(hip):
    """A Python that has Triton, from conda-forge."""
    python = hip / "triton/bin/python"
    if not python.exists():
        if shutil.which("micromamba") is None:
            pytest.skip("it takes micromamba to get Triton")
        subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", hip / "triton", "--channel",
                        "conda-forge", "triton=3.6.0", "numpy"], check=True)
    return python
