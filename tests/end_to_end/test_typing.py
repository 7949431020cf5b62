"""What people type: patterns, pipes, names of targets and slips."""
import os
import resource
import subprocess
import threading

import pytest

from sources import CLEAN, HAZARD, assemble, kernels_of, write


def test_a_pattern_that_matches_nothing_is_an_error_beside_one_that_matches(wavegate, tmp_path):
    one = write(tmp_path / "a.s", {"gemm": CLEAN})
    other = write(tmp_path / "b.s", {"gemm": CLEAN, "pa": CLEAN})
    patterns = ["--kernel", "gemm", "--kernel", "pa"]
    for command in ["check", one], ["diff", one, one], ["fix", one], ["inspect", one]:
        message = wavegate.run(*command, *patterns, status=2).stderr
        assert "--kernel 'pa'" in message and "'gemm'" not in message
    for command in ["check", one, other], ["diff", one, other], ["diff", other, one]:
        wavegate.run(*command, *patterns, status=0)


@pytest.mark.parametrize("name", ["/dev/stdin", "-"])
def test_standard_input_is_a_file(wavegate, tmp_path, name):
    source = write(tmp_path / "a.s", {"k": HAZARD})
    (tmp_path / "tmp").mkdir()
    piped = {"input": source.read_text(), "env": {**os.environ, "TMPDIR": str(tmp_path / "tmp")}}
    report = wavegate.check(name, **piped, status=1)
    assert report["files"][0]["name"] == name and kernels_of(report) == kernels_of(wavegate.check(source))
    assert wavegate.json("diff", source, name, **piped, status=0)["summary"]["identical"] == 1
    assert "+s_waitcnt lgkmcnt(0)" in wavegate.run("fix", name, **piped, status=0).stdout
    assert "cannot edit a pipe" in wavegate.run("fix", name, "--write", **piped, status=2).stderr
    assert not list((tmp_path / "tmp").iterdir())


def test_a_binary_comes_through_a_named_pipe(wavegate, tmp_path):
    binary = assemble(write(tmp_path / "a.s", {"k": HAZARD}), tmp_path / "a.co")
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[binary.read_bytes()], daemon=True).start()
    assert kernels_of(wavegate.check(tmp_path / "pipe", status=1)) == kernels_of(wavegate.check(binary))


def test_an_endless_pipe_is_refused_at_the_limit(wavegate):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "--max-file-bytes" in wavegate.refusal("-", "--max-file-bytes", "1MiB", stdin=endless.stdout)


@pytest.mark.parametrize("typed, target", [
    ("amdgcn-amd-amdhsa--gfx942", "gfx942"), ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"),
    ("MI300X", "gfx942"), ("AMD Instinct MI355X", "gfx950"), ("mi250x:xnack+", "gfx90a:xnack+"),
    ("Radeon RX 7900 XTX", "gfx1100")])
def test_arch_takes_a_triple_and_a_product(wavegate, tmp_path, typed, target):
    (tmp_path / "a.s").write_text("v_mov_b32 v1, 0\n")
    assert kernels_of(wavegate.check(tmp_path / "a.s", "--arch", typed, status=0))[0]["arch"] == target


@pytest.mark.parametrize("words, meant", [
    (["chekc", "a.s"], "'check'"), (["Diff"], "'diff'"), (["insp"], "'inspect'"), (["a.s"], "'check a.s'"),
    (["check", "a.s", "--fromat=json"], "'--format'"), (["frobnicate"], None)])
def test_a_slip_gets_a_suggestion(wavegate, tmp_path, words, meant):
    write(tmp_path / "a.s", {"k": CLEAN})
    message = wavegate.run(*words, cwd=tmp_path, status=2).stderr
    assert f"did you mean {meant}?" in message if meant else "did you mean" not in message


@pytest.mark.parametrize("total", ["Total,96,96,128", "TOTAL:,,,", '"Grand Total",96,96,128'])
def test_a_total_is_no_shape(wavegate, root, tmp_path, total):
    folder = root / "examples" / "late-wait"
    (tmp_path / "shapes.csv").write_text(f"layer,M,N,K\nup,32,32,32\ntotal proj,64,64,96\n{total}\n")
    report = wavegate.check(folder / "after.s", "--launch", folder / "launch.yaml", "--shapes",
                            tmp_path / "shapes.csv", status=0)
    assert [replay["shape"]["k"] for replay in kernels_of(report)[0]["replays"]] == [32, 96]


@pytest.mark.skipif(bool(os.environ.get("WAVEGATE_SANITIZER")), reason="a sanitizer needs its address space")
def test_a_file_too_large_to_map_costs_only_itself(wavegate, tmp_path):
    good = write(tmp_path / "a.s", {"k": HAZARD})
    with open(tmp_path / "huge.co", "wb") as huge:
        huge.write(b"\x7fELF")
        huge.truncate(1 << 36)
    limit = (1 << 35, 1 << 35)
    process = wavegate.run("check", tmp_path / "huge.co", good, status=2,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))
    assert "huge.co: cannot map" in process.stderr and "k (gfx942): HAZARD" in process.stdout
