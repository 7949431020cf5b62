"""`wavegate run`: sound programs work unchanged, and those that end badly still get their report."""
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from manual import ROOT
from programs import FOLDER, build, place, reasons, run
from replays import collect

TARGETS = ["gfx90a", "gfx942", "gfx1201"]


@pytest.fixture(scope="module")
def features(hip, tmp_path_factory):
    program = tmp_path_factory.mktemp("features") / "features"
    return build(hip, FOLDER / "features.hip", program, "--offload-arch=" + ",".join(TARGETS))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("scenario", ["variables", "grid_sync", "large_angles", "early_return"])
def test_device_features(wavegate, features, tmp_path, scenario, target):
    report, process = run(wavegate, tmp_path, [features, scenario], "--arch", target, status=0)
    assert (process.stdout, collect(report, "findings")) == ("done\n", [])


def test_a_fault_that_needs_other_arguments_is_a_warning(wavegate, features, tmp_path):
    report, _ = run(wavegate, tmp_path, [features, "other_arguments"], status=0)
    (finding,) = collect(report, "findings")
    assert (finding["kind"], finding["severity"]) == ("out-of-bounds", "WARNING")


@pytest.mark.parametrize("scenario, launches", [("memory", 5), ("threads", 4), ("forks", 3)])
def test_host_features(wavegate, features, tmp_path, scenario, launches):
    report, _ = run(wavegate, tmp_path, [features, scenario], status=0)
    assert int(report["run"]["launches"]) == launches


@pytest.mark.parametrize("target", TARGETS)
def test_printf(wavegate, features, tmp_path, target):
    _, process = run(wavegate, tmp_path, [features, "print"], "--arch", target, status=0)
    text = "-7  2.50 a text longer than one packet of fifty-six bytes, by some way x -1099511627776 00ab"
    assert process.stdout.splitlines() == [f"{text} {block}  | 1.000000e+10 %" for block in (0, 1)] + ["done"]


def test_the_program_keeps_its_input_output_and_status(wavegate, features, tmp_path):
    script = '"$0" threads; cat; echo "$1" >&2; exit 42'
    report, process = run(wavegate, tmp_path, ["sh", "-c", script, features, "--kernel"], status=42,
                          input="in")
    assert (process.stdout, process.stderr, report["verdict"]) == ("done\nin", "--kernel\n", "CLEAN")


@pytest.mark.parametrize("scenario, reason", [
    ("lacking_call", "uses hipIpcGetMemHandle"),
    ("device_heap", "malloc or new in a kernel"),
    ("too_many_threads", "its block has 2048 threads"),
    ("no_launch", "no kernel was launched"),
])
def test_what_was_not_checked_is_inconclusive(wavegate, features, tmp_path, scenario, reason):
    report, _ = run(wavegate, tmp_path, [features, scenario], status=3)
    assert reason in reasons(report)[0]


def test_a_crash(wavegate, features, tmp_path):
    report, _ = run(wavegate, tmp_path, [features, "crashes"], status=128 + signal.SIGSEGV)
    assert report["summary"]["kernels"] == 1 and "signal 11" in " ".join(report["run"]["notes"])


def test_a_damaged_message_is_not_taken_for_the_end(wavegate, tmp_path):
    script = """import os, socket
device = socket.socket(socket.AF_UNIX)
device.connect(os.environ["WAVEGATE_RUN_SOCKET"])
device.recv(1)
device.sendall(bytes([255]) * 1000)
device.recv(1, socket.MSG_PEEK)"""
    report, _ = run(wavegate, tmp_path, [sys.executable, "-c", script], status=3)
    assert "damaged message" in " ".join(reasons(report))


def is_alive(words):
    return Path("/proc", words.split()[1]).exists()


def test_a_daemon_is_ended(wavegate, features, tmp_path):
    _, process = run(wavegate, tmp_path, [features, "leaves_a_daemon"], status=0)
    assert not is_alive(process.stdout)


def test_the_budget(wavegate, features, tmp_path):
    report, process = run(wavegate, tmp_path, [features, "runs_long"], "--budget=1", status=3)
    assert "--budget" in reasons(report)[0] and not is_alive(process.stdout)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption(wavegate, features, number):
    with subprocess.Popen([wavegate.path, "run", "--format=json", "--", features, "runs_long"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        started = process.stdout.readline()
        process.send_signal(number)
        report = json.load(process.stderr)
    assert (process.returncode, reasons(report)[0]) == (3, "the run was interrupted")
    assert report["summary"]["kernels"] >= 1 and not is_alive(started)


@pytest.mark.parametrize("arguments, message", [
    (["--", "no-such-program"], "cannot start no-such-program"),
    (["--arch=gfx1", "--", "true"], "gfx942"),
    (["--output=/no/such/folder", "--", "true"], "cannot write"),
])
def test_bad_usage(wavegate, arguments, message):
    assert message in wavegate.run("run", *arguments, status=2).stderr


@pytest.mark.parametrize("target", ["gfx90a", "gfx1100"])
@pytest.mark.parametrize("name, cases", [("kernel_philox4x32_10", "*.rocrand:*.rocrand_normal"),
                                         ("generate_uniform", "*half*/4")])
def test_rocrands_own_tests(wavegate, hip, tmp_path, target, name, cases):
    program = hip / "debian/usr/libexec/rocm/librocrand1-tests" / f"test_rocrand_{name}"
    _, process = run(wavegate, tmp_path, [hip / "bin/unstable", program, f"--gtest_filter={cases}"],
                     "--arch", target, status=0)
    assert "[       OK ]" in process.stdout


def test_triton(wavegate, triton, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "clang-22")
    monkeypatch.setenv("TRITON_HOME", str(tmp_path))
    example = ROOT / "examples/triton/softmax.py"
    command = [triton, "-B", example]
    assert run(wavegate, tmp_path, command, "--arch=gfx950", status=0)[1].stdout == "done\n"
    report, _ = run(wavegate, tmp_path, [*command, "unmasked"], status=1)
    (finding,) = collect(report, "findings")
    name, number = place(finding["consumer"])
    assert (finding["kind"], name) == ("out-of-bounds", example.name)
    assert "tl.load(" in example.read_text().splitlines()[number - 1]
