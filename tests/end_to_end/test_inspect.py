"""`wavegate inspect`: resources, waits, patterns and traffic."""
import re
import subprocess

import pytest

from sources import CLEAN, HAZARD, UNDECODABLE, kernels_of, write

MATRIX = "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3]\n"
WIDE_LOAD = "global_load_dwordx4 v[4:7], v[0:1], off\ns_waitcnt vmcnt(0)\n"


@pytest.fixture
def inspect(wavegate, tmp_path):
    """Inspects one kernel with this body, and returns its report."""
    def run(body, *options, status=0, arch="gfx942"):
        source = write(tmp_path / "a.s", {"k": body}, arch)
        return kernels_of(wavegate.json("inspect", source, *options, status=status)["report"])[0]
    return run


def test_registers_and_mix(inspect):
    kernel = inspect(CLEAN + MATRIX + "s_mov_b32 s6, 0\n")
    resources = kernel["resources"]
    assert [resources[name] for name in ("vgprs", "agprs", "sgprs", "ldsBytes")] == [3, 4, 7, 1024]
    assert {entry["name"]: entry["count"] for entry in kernel["profile"]["classes"]} == {
        "lds": 1, "wait": 1, "vector-alu": 1, "matrix": 1, "scalar-alu": 1, "branch": 1}


@pytest.mark.parametrize("arch", ["gfx906", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"])
@pytest.mark.parametrize("register, words, limit", [(3, 1, "hardware"), (150, 1, "VGPRs"), (3, 14000, "LDS")])
def test_occupancy_is_the_compilers(wavegate, tmp_path, arch, register, words, limit):
    (tmp_path / "k.cl").write_text(f"""
        __attribute__((reqd_work_group_size(256, 1, 1))) kernel void k(global int* out) {{
          volatile local int shared[{words}];
          __asm volatile("v_mov_b32 v{register}, 0" ::: "v{register}");
          out[0] = shared[out[1]];
        }}""")
    subprocess.run(["clang-22", "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib", "-O2", "-S",
                    "k.cl"], cwd=tmp_path, check=True)
    expected = int(re.findall(r"; Occupancy: (\d+)", (tmp_path / "k.s").read_text())[0])
    report = wavegate.json("inspect", tmp_path / "k.s", "--kernel", "k", status=0)["report"]
    occupancy = kernels_of(report)[0]["profile"]["occupancy"]
    assert (occupancy["wavesPerSimd"], occupancy["limitedBy"]) == (expected, [limit])


def test_a_wait_that_is_too_strong_and_close_behind_its_load(inspect):
    profile = inspect("ds_read_b32 v1, v0\nds_read_b32 v2, v0\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v3, v1\n"
                      + "s_nop 0\n" * 5 + "s_waitcnt lgkmcnt(0)\nv_mov_b32 v3, v2\n")["profile"]
    assert profile["strongWaits"][0]["enough"] == "s_waitcnt lgkmcnt(1)"
    [close] = profile["closeWaits"]
    assert (close["cover"]["load"]["text"], close["cover"]["instructions"]) == ("ds_read_b32 v2, v0", 0)
    assert inspect(CLEAN)["profile"]["strongWaits"] == []


@pytest.mark.parametrize("pattern, body", [
    ("matrix", MATRIX),
    ("V_MFMA_*_f32", MATRIX),
    ("load-128", WIDE_LOAD),
    ("dwordx4", WIDE_LOAD),
    ("direct-to-lds", "global_load_lds_dword v[0:1], off\n"),
    ("scratch", "scratch_store_dword off, v0, s4\n"),
])
def test_patterns_decide_the_exit_status(inspect, pattern, body):
    assert inspect(body, "--expect", pattern)["profile"]["expectations"][0]["matches"] == 1
    inspect(body, "--forbid", pattern, status=1)
    inspect(CLEAN, "--expect", pattern, status=1)
    inspect(HAZARD, "--forbid", pattern, status=0)


def test_a_pattern_must_hold_in_every_kernel(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"fast": MATRIX, "slow": CLEAN})
    assert "1 of 2 kernels" in wavegate.run("inspect", "--expect", "matrix", source, status=1).stdout
    wavegate.run("inspect", source, "--expect", "matrix", "--kernel", "fast", status=0)
    assert "glob" in wavegate.run("inspect", source, "--forbid", "v_mfma.*", status=2).stderr


def test_unreadable_code_leaves_a_pattern_undecided(inspect):
    assert inspect(UNDECODABLE, "--forbid", "matrix", status=3)["profile"]["expectations"][0]["outcome"] == (
        "UNDECIDED")


@pytest.mark.parametrize("arch, read, size, stride, conflicts", [
    ("gfx942", "ds_read_b32 v2, v1", 4, 4, 0),
    ("gfx942", "ds_read_b32 v2, v1", 4, 0, 0),  # Lanes that read one word share it.
    ("gfx942", "ds_read_b32 v2, v1", 4, 8, 2),  # Two ways, in each half of the wave.
    ("gfx942", "ds_read_b32 v2, v1", 4, 16, 6),
    ("gfx950", "ds_read_b32 v2, v1", 4, 16, 3),
    ("gfx942", "ds_read_b128 v[4:7], v1", 16, 16, 0),
    ("gfx942", "ds_read2_b32 v[4:5], v1 offset1:32", 8, 8, 4),
])
def test_replay_counts_bytes_and_bank_conflicts(inspect, arch, read, size, stride, conflicts):
    kernel = inspect(f"v_mul_u32_u24 v1, {stride}, v0\n{read}\ns_waitcnt lgkmcnt(0)\n",
                     "--grid", 3, "--block", 64, arch=arch)
    [traffic] = kernel["profile"]["traffic"]
    assert [int(traffic[name]) for name in ("executions", "bytes", "bankConflicts")] == [
        3, 3 * 64 * size, 3 * conflicts]
    assert any(f"{64 if arch == 'gfx950' else 32} banks" in note for note in kernel["notes"])


def test_a_library_lists_its_solutions(wavegate, corpus):
    library = min((corpus / "hipblaslt").glob("TensileLibrary_HH_*gfx90a.co"),
                  key=lambda path: path.stat().st_size)
    kernels = kernels_of(wavegate.json("inspect", library, "--expect", "matrix", status=0)["report"])
    assert all(kernel["profile"]["solutions"] for kernel in kernels)
