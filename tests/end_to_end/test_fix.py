"""`wavegate fix`: which wait it chooses, where it puts it and what it leaves alone."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sources import CLEAN, HAZARD, UNDECODABLE, assemble, kernels_of, write

CASES = sorted(path for path in (Path(__file__).parents[1] / "cases").glob("*.bad.s")
               if "// static: hazard" in path.read_text())
TWO_LOADS = "ds_read_b32 v1, v0\nds_read_b32 v2, v0 offset:4\n"
REGISTER_KINDS = re.compile(r"(read|write)-before-wait|wait-states")


@pytest.fixture
def fixed(wavegate, tmp_path):
    """The text of a gfx942 snippet after `fix --write`."""
    def run(text, *options, status=0):
        source = tmp_path / "a.s"
        source.write_bytes(text.encode())
        wavegate.run("fix", source, "--arch", "gfx942", "--write", *options, status=status)
        return source.read_bytes().decode()
    return run


def weakenings(original, repaired):
    """The repaired text with one count of one new line made one weaker, in every way."""
    lines = repaired.splitlines(keepends=True)
    patch = subprocess.run(["diff", "--unchanged-line-format=", "--old-line-format=",
                            "--new-line-format=%dn ", original, "-"],
                           input=repaired, capture_output=True, text=True).stdout
    for index in (int(number) - 1 for number in patch.split()):
        line = lines[index]
        for count in re.finditer(r"(?<=cnt[( ])(0x[0-9a-f]+|\d+)|(?<=s_nop )\d+", line.split("//")[0]):
            weaker = int(count[0], 0) + (-1 if "s_nop" in line else 1)
            edited = "\n" if weaker < 0 else f"{line[:count.start()]}{weaker}{line[count.end():]}"
            if "lgkmcnt(16)" not in edited:
                yield "".join(lines[:index] + [edited] + lines[index + 1:])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_register_case_is_repaired_with_nothing_to_spare(wavegate, tmp_path, case):
    strict = ["--only", "static", "--fail-on", "warning"]
    kinds = {finding["kind"] for kernel in kernels_of(wavegate.check(case, *strict))
             for finding in kernel["findings"]}
    source = Path(shutil.copy(case, tmp_path))
    process = wavegate.run("fix", source, "--write", "--weakest-waits", *strict)
    if not all(map(REGISTER_KINDS.fullmatch, kinds)):
        assert process.returncode == 0 or "not repaired" in process.stderr
        return
    wavegate.check(source, *strict, status=0)
    for text in list(weakenings(case, source.read_text())):
        source.write_text(text)
        wavegate.check(source, *strict, status=1)


def test_example_patch_applies_and_moves_the_wait(wavegate, root, tmp_path):
    example = root / "examples" / "late-wait"
    source = Path(shutil.copy(example / "before.s", tmp_path / "my gemm.s"))
    replay = ["--launch", example / "launch.yaml", "--shape", "64x64x96"]
    patch = wavegate.run("fix", source.name, *replay, cwd=tmp_path, status=0).stdout
    assert source.read_bytes() == (example / "before.s").read_bytes()
    subprocess.run(["patch", "-p1", "--fuzz=0"], input=patch, text=True, cwd=tmp_path, check=True)
    assert wavegate.check(source, *replay, status=0)["summary"]["validated"] == 1
    [kernel] = wavegate.json("diff", example / "before.s", source, status=0)["kernels"]
    assert kernel["kind"] == "SYNCHRONIZATION_ONLY"
    again = wavegate.run("fix", source, status=0)
    assert again.stdout == "" and "nothing to repair" in again.stderr


@pytest.mark.parametrize("arch", ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"])
def test_compiled_code_with_every_wait_deleted_is_repaired(wavegate, tmp_path, arch):
    (tmp_path / "k.cl").write_text("""
        kernel void k(global float* a, global const float* b, constant int* c, int n) {
          int i = __builtin_amdgcn_workitem_id_x();
          float sum = 0;
          for (int j = 0; j < n; j++) sum += c[j] & 1 ? b[i + j] * b[i * j] : a[j * i] / b[i + 9 * j];
          a[i] = sum;
        }""")
    text = subprocess.check_output(["clang-22", "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib",
                                    "-O2", "-S", "k.cl", "-o", "-"], cwd=tmp_path, text=True)
    source = tmp_path / "k.s"
    source.write_text(re.sub(r"\ts_(wait|nop).*\n", "", text))
    wavegate.check(source, status=1)
    wavegate.run("fix", source, "--write", status=0)
    wavegate.check(source, "--fail-on", "warning", status=0)


def test_the_weakest_wait_goes_in_the_latest_place(fixed):
    assert fixed(TWO_LOADS + "v_mov_b32 v5, 0\nv_mov_b32 v3, v1\n") == (
        TWO_LOADS + "v_mov_b32 v5, 0\ns_waitcnt lgkmcnt(1)\nv_mov_b32 v3, v1\n")


def test_a_wait_that_is_there_is_tightened(fixed):
    text = TWO_LOADS + "\ts_waitcnt lgkmcnt({}) ; both\nv_add_f32 v3, v1, v2\n"
    assert fixed(text.format(1)) == text.format(0)


def test_a_late_wait_moves_with_its_comment(fixed):
    load, wait, use = "ds_read_b32 v1, v0\n", "s_waitcnt lgkmcnt(0) // v1\n", "v_mov_b32 v3, v1\n"
    assert fixed(load + use + wait) == load + wait + use


def test_a_macro_is_edited_once_for_all_its_uses(fixed):
    text = ".macro copy to\n  ds_read_b32 v1, v0\n{}  v_mov_b32 \\to, v1\n.endm\ncopy v2\ncopy v3\n"
    assert fixed(text.format("")) == text.format("  s_waitcnt lgkmcnt(0)\n")


def test_every_other_byte_stays(fixed):
    head = "\ufeff// 注释 \r\nds_read_b32 v1, v0\r\n\r\n"
    assert fixed(head + "next:\tV_MOV_B32 v2,v1  ") == (
        head + "next:\ts_waitcnt lgkmcnt(0)\r\n     \tV_MOV_B32 v2,v1  ")


def test_a_wait_goes_after_the_end_of_a_comment(fixed):
    head = "ds_read_b32 v1, v0\n/* a\nb */ "
    assert fixed(head + "v_mov_b32 v2, v1\n") == head + "s_waitcnt lgkmcnt(0)\n     v_mov_b32 v2, v1\n"


def test_a_branch_by_a_number_is_never_led_astray(fixed):
    text = "ds_read_b32 v1, v0\ns_cbranch_scc1 {}\n{}v_mov_b32 v2, v1\nv_mov_b32 v3, 0\nend: s_endpgm\n"
    assert fixed(text.format(2, ""), status=1) == text.format(2, "")
    assert fixed(text.format("end", "")) == text.format("end", "s_waitcnt lgkmcnt(0)\n")


def test_patch_covers_an_included_file_with_no_last_newline(wavegate, tmp_path):
    write(tmp_path / "a.s", {"k": '.include "body.inc"\n' + "s_nop 0\n" * 9 + HAZARD})
    (tmp_path / "body.inc").write_text(HAZARD.rstrip())
    patch = wavegate.run("fix", "a.s", cwd=tmp_path, status=0).stdout
    subprocess.run(["patch", "-p1", "--fuzz=0"], input=patch, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "body.inc").read_text() == CLEAN.rstrip()
    wavegate.check(tmp_path / "a.s", status=0)


def test_write_keeps_the_mode_and_follows_a_link(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"k": HAZARD})
    source.chmod(0o640)
    (tmp_path / "link.s").symlink_to("a.s")
    wavegate.run("fix", tmp_path / "link.s", "--write", status=0)
    assert (tmp_path / "link.s").is_symlink() and source.stat().st_mode & 0o777 == 0o640
    assert CLEAN in source.read_text() and len(list(tmp_path.iterdir())) == 2


def test_a_suppressed_finding_is_left_alone(fixed, tmp_path):
    (tmp_path / "known.yaml").write_text("version: 1\nsuppressions:\n- {kernel: '*', reason: accepted}\n")
    assert fixed(HAZARD, "--suppressions", tmp_path / "known.yaml") == HAZARD


def test_for_a_binary_it_says_where(wavegate, tmp_path):
    binary = assemble(write(tmp_path / "a.s", {"k": HAZARD}), tmp_path / "a.co")
    before = binary.read_bytes()
    address = kernels_of(wavegate.check(binary))[0]["findings"][0]["consumer"]["address"]
    assert wavegate.run("fix", binary, "--write", status=1).stdout.startswith(
        f"k: put s_waitcnt lgkmcnt(0) ahead of {address}: v_add_f32")
    assert binary.read_bytes() == before


def test_it_says_what_it_cannot_repair(wavegate, tmp_path):
    stray = write(tmp_path / "b.s", {"k": "v_mov_b32 v1, 0x8000\nds_write_b32 v1, v0\n"})
    assert "not repaired" in wavegate.run("fix", stray, "--grid", 1, "--block", 128, status=1).stderr
    source = write(tmp_path / "a.s", {"bad": HAZARD, "odd": UNDECODABLE})
    partial = wavegate.run("fix", source, status=3)
    assert "+s_waitcnt lgkmcnt(0)" in partial.stdout and "inconclusive: odd" in partial.stderr
    assert "directory" in wavegate.run("fix", tmp_path, status=2).stderr
