"""Seeded slices of tests/mutation, which also demand that the kernels are clean as they are."""
import re
import subprocess
import sys


def test_weakened_waits_are_caught_and_their_remedies_work(wavegate, root):
    command = [sys.executable, "-B", root / "tests/mutation/run.py", "--wavegate", wavegate.path,
               "--per-kernel", "3"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr
    assert int(re.search(r"^register: (\d+) of", process.stdout, re.M)[1]) > 800


def test_the_static_pass_reports_the_lds_races_of_kernels_that_lost_a_barrier(wavegate, root, corpus):
    command = [sys.executable, "-B", root / "tests/mutation/barriers.py", "--wavegate", wavegate.path,
               "--per-kernel", "2", "--hipblaslt", corpus / "hipblaslt", "--shipped", "2"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr
    assert int(re.search(r"^reported: (\d+)", process.stdout, re.M)[1]) > 90
