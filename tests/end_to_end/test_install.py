"""An installed wavegate, and its shell completion."""
import os
import shutil
import subprocess

import pytest

from programs import build


@pytest.fixture(scope="module")
def prefix(wavegate, tmp_path_factory):
    """Installed into one folder and moved to another, as a package is."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", wavegate.path.parents[1], "--prefix", folder / "first"], check=True)
    yield (folder / "first").rename(folder / "my tools")
    shutil.rmtree(folder)


def in_shell(prefix, *command):
    environment = dict(os.environ, PATH=f"{prefix / 'bin'}:{os.environ['PATH']}")
    return subprocess.run(command, cwd="/", env=environment, capture_output=True, encoding="utf-8")


def test_checks_its_own_example(prefix):
    example = prefix / "share/doc/wavegate/examples/late-wait"
    for name, status in ("before.s", 1), ("after.s", 0):
        process = in_shell(
            prefix,
            "wavegate",
            "check",
            example / name,
            "--launch",
            example / "launch.yaml",
            "--shape=64x64x128",
        )
        assert process.returncode == status, process.stderr


def test_runs_its_own_example(prefix, hip, tmp_path):
    source = prefix / "share/doc/wavegate/examples/missing-barrier/before.hip"
    program = build(hip, source, tmp_path / "before", "--offload-arch=gfx942")
    process = in_shell(prefix, "wavegate", "run", "--", program)
    assert process.returncode == 1 and "__syncthreads()" in process.stderr


def test_version(prefix):
    assert in_shell(prefix, "wavegate", "--version").stdout.startswith("wavegate 0.")


@pytest.mark.parametrize(
    "words, offers",
    [
        (["ch"], ["check"]),
        (["comp"], []),
        (["check", "--sh"], ["--shape", "--shapes"]),
        (["check", "--only", ""], ["static", "replay"]),
        (["check", "--only", "=", "r"], ["replay"]),
        (["check", "--launch", ""], []),
        (["check", "--verbose", "--arc"], ["--arch"]),
        (["check", "a.s", ""], []),
    ],
)
def test_bash_completion(prefix, words, offers):
    script = """. "$0"; COMP_WORDS=(wavegate "$@"); COMP_CWORD=$#
                _wavegate wavegate "${!#}"; echo "${COMPREPLY[@]}" """
    process = in_shell(
        prefix, "bash", "-c", script, prefix / "share/bash-completion/completions/wavegate", *words
    )
    assert process.stdout.split() == offers


def test_says_what_to_install_without_conda(root, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in "bash", "awk", "cat", "dirname", "head", "sort":
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    environment = {
        "PATH": tmp_path / "bin",
        "WAVEGATE_PACKAGES": "conda",
        "WAVEGATE_CONDA": tmp_path / "conda",
    }
    process = subprocess.run(
        [root / "deploy/install-packages", "build"], env=environment, capture_output=True, encoding="utf-8"
    )
    assert process.returncode == 2
    assert "Install one of micromamba, mamba or conda" in process.stderr
