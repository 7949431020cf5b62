"""A seeded slice of tests/rulebook, which holds the static pass to LLVM's hazard passes."""
import re
import subprocess
import sys


def test_every_disagreement_with_llc_is_a_stated_exception(wavegate, root):
    command = [sys.executable, "-B", root / "tests/rulebook/run.py", "--wavegate", wavegate.path,
               "--pairs", "400", "--distances", "100", "--triples", "50"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr
    assert int(re.search(r"(\d+) sequences", process.stdout)[1]) > 7000


def test_each_exception_has_a_reason(root):
    text = (root / "tests/rulebook/exceptions.txt").read_text()
    cases = re.findall(r"^([^#\s].*)\n(.*)", text, re.M)
    assert cases and [name for name, reason in cases if not reason.startswith("# ")] == []
