"""What an input cannot do to the machine, or to the kernels beside it."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from sources import CLEAN, ENDLESS, HAZARD, kernels_of, verdicts, write

SECRET = "hunter2_in_a_host_file"
UNBOUNDED_REPLAY = ["--grid", "1", "--block", "64", "--max-workgroup-steps", str(10**15)]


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


@pytest.mark.parametrize("jobs", [1, 3])
def test_word_that_crashes_llvm_costs_one_kernel(wavegate, tmp_path, jobs):
    crash = ".byte 0xff, 0x62, 0x46, 0xd0, 0x26, 0x04, 0x92, 0x40"
    source = write(tmp_path / "a.s", {"before": CLEAN, "crash": crash, "after": HAZARD})
    report = wavegate.check(source, "--jobs", jobs, status=1)
    assert verdicts(report) == {"before": "CLEAN", "crash": "INCONCLUSIVE", "after": "HAZARD"}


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
    (".fill 60000000, 8, 0", "--max-engine-bytes", "128MiB"),
    (".rept 100000\n.rept 100000\n.set x, 1\n.endr\n.endr", "--max-open-seconds", 1),
    (CLEAN, "--max-file-bytes", 100),
    (CLEAN, "--max-source-bytes", 100),
])
def test_file_past_a_limit_is_refused_with_the_flag(wavegate, tmp_path, body, flag, value):
    assert flag in wavegate.refusal(write(tmp_path / "a.s", {"k": body}), flag, value)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def status_of(pid):
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


@pytest.fixture
def endless_check(wavegate, tmp_path):
    """A running check, and a function that waits for its next sandboxed engine."""
    source = write(tmp_path / "a.s", {"endless": ENDLESS})
    process = subprocess.Popen([wavegate.path, "check", source, "--jobs", "1", *UNBOUNDED_REPLAY],
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                               env={**os.environ, "TOKEN": SECRET})
    seen = set()

    def next_engine():
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        pid = wait_for(lambda: [int(pid) for pid in children.read_text().split()
                                if int(pid) not in seen and "NoNewPrivs:\t1" in status_of(pid)
                                and Path(f"/proc/{pid}/oom_score_adj").read_text() == "1000\n"])[0]
        seen.add(pid)
        return pid

    yield process, next_engine
    process.kill()
    process.communicate()


def test_engine_inherits_no_environment_and_ends_with_its_parent(endless_check):
    process, next_engine = endless_check
    engine = next_engine()
    assert Path(f"/proc/{engine}/environ").read_bytes() == b"GLIBC_TUNABLES=glibc.malloc.hugetlb=1\0"
    assert sorted(os.listdir(f"/proc/{engine}/fd")) == ["0", "1", "2", "3"]
    process.kill()
    wait_for(lambda: "State:\tZ" in status_of(engine) or not status_of(engine))


def test_engine_that_keeps_crashing_is_never_clean(endless_check):
    process, next_engine = endless_check
    for _ in range(2):
        engine = next_engine()
        # Its own clock shows when it has opened the file and entered the loop.
        wait_for(lambda: int(Path(f"/proc/{engine}/stat").read_text().split()[13]) > 30)
        os.kill(engine, signal.SIGSEGV)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 3
    assert "endless" in output and "crashed with SIGSEGV" in output
