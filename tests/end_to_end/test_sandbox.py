"""What an input cannot do to the machine, or to the kernels beside it."""
import json
import os
import subprocess

import pytest

from engines import UNBOUNDED_REPLAY, about, crash_endless_kernel, sandboxed_engines, wait_for
from sanitizer import MEMORY_IS_REAL
from sources import CLEAN, ENDLESS, HAZARD, kernels_of, verdicts, write

SECRET = "hunter2_in_a_host_file"
NEEDS_MEMORY_LIMIT = pytest.mark.skipif(not MEMORY_IS_REAL, reason="a sanitizer rules out a memory limit")


@pytest.mark.parametrize("directive", [".include", ".incbin"])
@pytest.mark.parametrize("name", ["{secret}", "../secret.txt", "link.inc", ".hidden"])
def test_source_reads_no_host_file(wavegate, tmp_path, directive, name):
    secret = tmp_path / "secret.txt"
    secret.write_text(SECRET + "\n")
    name = name.format(secret=secret)
    source = write(tmp_path / "src" / "a.s", {"k": f'{directive} "{name}"'})
    (source.parent / "link.inc").symlink_to(secret)
    (source.parent / ".hidden").write_text(SECRET + "\n")
    process = wavegate.run("check", source, status=2, cwd=source.parent)
    assert name in process.stderr
    assert SECRET not in process.stdout + process.stderr


def test_source_cannot_print_into_the_report(wavegate, tmp_path):
    assert wavegate.check(write(tmp_path / "a.s", {"k": '.print "forged"'}), status=0)["verdict"] == "CLEAN"


def test_time_limit_costs_one_kernel(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"endless": ENDLESS, "after": CLEAN})
    report = wavegate.check(source, *UNBOUNDED_REPLAY, "--max-kernel-seconds", 1, "--jobs", 1, status=3)
    assert verdicts(report) == {"endless": "INCONCLUSIVE", "after": "CLEAN"}
    assert "--max-kernel-seconds" in kernels_of(report)[0]["gaps"][0]["reason"]


def test_output_limit_costs_one_kernel(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"wordy": HAZARD * 50, "after": CLEAN})
    report = wavegate.check(source, "--max-kernel-report-bytes", "2KiB", "--jobs", 1, status=3)
    assert verdicts(report) == {"wordy": "INCONCLUSIVE", "after": "CLEAN"}
    assert "--max-kernel-report-bytes" in kernels_of(report)[0]["gaps"][0]["reason"]


@pytest.mark.parametrize("body, flag, value", [
    pytest.param(".fill 60000000, 8, 0", "--max-engine-bytes", "128MiB", marks=NEEDS_MEMORY_LIMIT),
    (".rept 100000\n.rept 100000\n.set x, 1\n.endr\n.endr", "--max-open-seconds", 1),
    (CLEAN, "--max-file-bytes", 100),
    (CLEAN, "--max-source-bytes", 100),
])
def test_file_past_a_limit_is_refused_with_the_flag(wavegate, tmp_path, body, flag, value):
    assert flag in wavegate.refusal(write(tmp_path / "a.s", {"k": body}), flag, value)


@pytest.fixture
def start_check(wavegate, tmp_path):
    started = []

    def start(kernels, *flags):
        command = [wavegate.path, "check", write(tmp_path / "a.s", kernels), *UNBOUNDED_REPLAY, *flags]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "TOKEN": SECRET}))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_engine_inherits_no_environment_and_ends_with_its_parent(start_check):
    process = start_check({"endless": ENDLESS}, "--jobs", "1")
    [engine] = wait_for(lambda: sandboxed_engines(process.pid))
    # Some versions of glibc cut the list of tunables apart where it lies.
    settings = about(engine, "environ").replace("\0glibc.", ":glibc.").split("\0")
    tunables = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1024"
    assert settings == [tunables, "OPENBLAS_NUM_THREADS=1", ""]
    assert sorted(os.listdir(f"/proc/{engine}/fd")) == ["0", "1", "2", "3"]
    process.kill()
    wait_for(lambda: "State:\tZ" in about(engine, "status") or not about(engine, "status"))


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_crash_costs_one_kernel(start_check, jobs):
    kernels = {"before": CLEAN, "endless": ENDLESS, "after": HAZARD}
    process = start_check(kernels, "--jobs", jobs, "--format", "json")
    crash_endless_kernel(process.pid)
    report = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 1
    assert verdicts(report) == {"before": "CLEAN", "endless": "INCONCLUSIVE", "after": "HAZARD"}
    assert "crashed with SIGILL" in kernels_of(report)[1]["gaps"][0]["reason"]
