"""A seeded slice of tests/mutation/run.py, which also demands that the compiler's own output is clean."""
import re
import subprocess
import sys


def test_weakened_waits_are_caught_and_their_remedies_work(wavegate, root):
    command = [sys.executable, "-B", root / "tests/mutation/run.py", "--wavegate", wavegate.path,
               "--per-kernel", "3"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr
    assert int(re.search(r"^register: (\d+) of", process.stdout, re.M)[1]) > 800
