"""Finds the engines of a check or a server that a test started, and crashes them."""
import os
import signal
import time
from pathlib import Path

UNBOUNDED_STEPS = ["--max-workgroup-steps", str(10**15)]
UNBOUNDED_REPLAY = ["--grid", "1", "--block", "64", *UNBOUNDED_STEPS]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def about(pid, name):
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def sandboxed_engines(parent):
    threads = os.listdir(f"/proc/{parent}/task")
    children = [int(pid) for thread in threads for pid in about(parent, f"task/{thread}/children").split()]
    return [
        pid for pid in children
        if "NoNewPrivs:\t1" in about(pid, "status") and about(pid, "oom_score_adj") == "1000\n"
    ]


def crash_endless_kernel(parent):
    """Crashes the engine that runs it, and then the one that tries it again."""

    def is_looping(pid):
        ticks = about(pid, "stat").split()[13:14]
        return ticks and int(ticks[0]) > 100

    for _ in range(2):
        engine = wait_for(lambda: next(filter(is_looping, sandboxed_engines(parent)), None))
        os.kill(engine, signal.SIGILL)  # A sanitizer would catch SIGSEGV.
        wait_for(lambda: not about(engine, "stat"))
