"""The bundle that `wavegate diff --evidence` saves."""
import json
import os
import shutil
import subprocess
import tarfile

from sources import CLEAN, HAZARD, write


def reproduce(wavegate, bundle, *arguments):
    return subprocess.run([bundle / "reproduce", *arguments], env={**os.environ, "WAVEGATE": wavegate.path},
                          capture_output=True, encoding="utf-8")


def test_example_bundle_is_complete_and_reproduces(wavegate, root, tmp_path):
    example, bundle = root / "examples" / "late-wait", tmp_path / "evidence"
    printed = wavegate.run("diff", example / "before.s", example / "after.s", "--launch",
                           example / "launch.yaml", "--shape", "64x64x32", "--shape", "64x64x96", "--seed", 7,
                           "--format", "json", "--evidence", bundle, status=0).stdout
    assert (bundle / "report.json").read_text() == printed == reproduce(wavegate, bundle).stdout
    assert "1 wait moved; nothing else changed" in (bundle / "summary.md").read_text()

    kernel = bundle / "kernels" / "01-gemm"
    before, after = ((kernel / side / "disassembly.txt").read_text() for side in ("before", "after"))
    assert before != after and before.count("\n") == after.count("\n") > 50
    marks = [line[:7] for line in (kernel / "instructions.diff").read_text().splitlines() if line[0] in "+-"]
    assert marks == ["+ moved", "- moved"]
    logs = {str(log.relative_to(kernel)): log.read_text() for log in kernel.glob("*/races/*")}
    assert len(logs) == 4
    assert [name for name in logs if logs[name]] == ["before/races/02-64x64x96.log"]
    assert logs["before/races/02-64x64x96.log"].startswith("RACE kernel=gemm symbol=gemm dispatch=1 ")
    plan = json.loads((kernel / "after" / "plans" / "01-64x64x32.json").read_text())
    assert plan["launches"][0]["grid"] == [2, 2, 1]

    checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=bundle, text=True)
    assert len(checked.splitlines()) == sum(path.is_file() for path in bundle.rglob("*")) - 1


def test_archive_reproduces_after_the_inputs_are_gone(wavegate, tmp_path):
    work = tmp_path / "work"
    write(work / "old" / "a.s", {"../../k": CLEAN})
    write(work / "it's $new" / "a.s", {"../../k": '.include "../lib/body.inc"', "known": HAZARD})
    (work / "lib").mkdir()
    (work / "lib" / "body.inc").write_text(CLEAN.replace("(0)", "(LEFT)"))
    (work / "known.yaml").write_text("version: 1\nsuppressions:\n- {kernel: known, reason: 'a: b'}\n")
    first = wavegate.run("diff", "old", "it's $new/", "-I", "lib", "--defsym", "LEFT=1", "--kernel", "*",
                         "--suppressions", "known.yaml", "--no-back-pressure", "-v",
                         "--evidence", "../out/pr 1.tar.gz", cwd=work, status=1)
    shutil.rmtree(work)
    assert os.listdir(tmp_path / "out") == ["pr 1.tar.gz"]
    with tarfile.open(tmp_path / "out" / "pr 1.tar.gz") as archive:
        assert all(name.split("/")[0] == "pr 1" and ".." not in name for name in archive.getnames())
        archive.extractall(tmp_path)
    again = reproduce(wavegate, tmp_path / "pr 1")
    assert (again.returncode, again.stdout) == (1, first.stdout)


def test_nothing_is_overwritten_or_left_behind(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"k": CLEAN})
    assert "exists" in wavegate.run("diff", source, source, "--evidence", tmp_path, status=2).stderr
    assert "exists" in wavegate.run("diff", source, source, "--evidence", source, status=2).stderr
    wavegate.run("diff", source, source, "--arch", "gfx90a", "--evidence", tmp_path / "out", status=2)
    assert os.listdir(tmp_path) == ["a.s"]
