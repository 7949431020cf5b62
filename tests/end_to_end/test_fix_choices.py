"""`wavegate fix`: few edits, no wait that does harm, and LDS races."""
import os
import re
import shutil
from pathlib import Path

import pytest

from sources import assemble, kernels_of, write

WAIT = "s_waitcnt lgkmcnt(0)\n"
USE = "v_add_f32 v2, v2, v1\n"
LOAD = "ds_read_b32 v1, v0 offset:{}\n".format
EARLY = LOAD(0) + WAIT + LOAD(4) + USE + WAIT + USE
EARLY_IN_LOOP = LOAD(0) + WAIT + "1:\n" + LOAD(4) + USE + WAIT + "s_cbranch_scc1 1b\n"
WRITE = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v3, 0x100, v1\n{}ds_write_b32 v1, v0\n"
READ = "ds_read_b32 v2, v3\n" + WAIT + "global_store_dword v[6:7], v2, off\n"
TWO_WAVES = ["--block", 128]


def added(wavegate, source, *options, status=0):
    return re.findall(r"^\+ *([^+].*)", wavegate.run("fix", source, *options, status=status).stdout, re.M)


def test_the_example_becomes_its_repaired_twin(wavegate, root, tmp_path):
    folder = root / "examples" / "late-wait"
    source = Path(shutil.copy(folder / "before.s", tmp_path))
    wavegate.run("fix", source, "--write", status=0)
    assert source.read_text() == (folder / "after.s").read_text()


def test_one_wait_serves_a_run_of_consumers(wavegate, tmp_path):
    body = "".join(f"ds_read_b32 v{i}, v0 offset:{4 * i}\n" for i in (1, 2, 3))
    source = write(tmp_path / "a.s", {"k": body + "".join(f"v_mov_b32 v4, v{i}\n" for i in (1, 2, 3))})
    assert added(wavegate, source) == ["s_waitcnt lgkmcnt(0)"]
    assert added(wavegate, source, "--weakest-waits") == [f"s_waitcnt lgkmcnt({n})" for n in (2, 1, 0)]
    binary = assemble(source, tmp_path / "a.co")
    assert [len(wavegate.run("fix", binary, *options, status=1).stdout.splitlines())
            for options in ([], ["--weakest-waits"])] == [1, 3]


@pytest.mark.skipif(bool(os.environ.get("WAVEGATE_SANITIZER")), reason="a sanitizer takes the budget")
@pytest.mark.parametrize("options", [[], ["--weakest-waits"]])
def test_thousands_of_findings_fit_a_budget_that_an_analysis_for_each_would_not(wavegate, tmp_path, options):
    source = write(tmp_path / "a.s", {"k": (LOAD(0) + USE) * 9000})
    assert len(added(wavegate, source, "--max-kernel-seconds", 15, *options)) == 9000


@pytest.mark.parametrize("body", [EARLY, EARLY_IN_LOOP])
def test_a_load_that_starts_too_early_gets_no_wait(wavegate, tmp_path, body):
    source = write(tmp_path / "a.s", {"k": body})
    [finding] = kernels_of(wavegate.check(source, status=1))[0]["findings"]
    assert (finding["requiredWait"], finding["remedy"]["action"]) == ("", "MOVE_LOAD")
    text = wavegate.run("check", source, "--grid", 1, "--block", 64, status=1).stdout
    assert "move the load" in text and "+ add" not in text
    for path in source, assemble(source, tmp_path / "a.co"):
        process = wavegate.run("fix", path, status=1)
        assert process.stdout == "" and "move the load" in process.stderr


@pytest.mark.parametrize("body", [
    pytest.param(LOAD(0) + WAIT + USE + LOAD(4) + USE + WAIT + USE, id="the first value was used"),
    pytest.param(LOAD(0) + WAIT + LOAD(4) + USE, id="nothing else wants the second"),
    pytest.param("v_mov_b32 v1, 0\n" + LOAD(4) + USE + WAIT + USE, id="the first is a default"),
    pytest.param(EARLY.replace(LOAD(4), "s_not_b64 exec, exec\n" + LOAD(4)), id="they fill other lanes"),
    pytest.param(LOAD(0) + WAIT + "s_cbranch_scc1 1f\n" + LOAD(4) + "1:\n" + USE + WAIT + USE,
                 id="another path reads the first"),
])
def test_a_late_wait_is_not_taken_for_an_early_load(wavegate, tmp_path, body):
    assert added(wavegate, write(tmp_path / "a.s", {"k": body})) == ["s_waitcnt lgkmcnt(0)"]


def test_no_other_wait_completes_an_early_load(wavegate, tmp_path):
    other = "ds_read_b32 v3, v0 offset:8\nv_mov_b32 v4, v3\n"
    source = write(tmp_path / "a.s", {"k": EARLY.replace(LOAD(4), LOAD(4) + other)})
    assert added(wavegate, source, status=1) == []
    assert [it["requiredWait"] for it in kernels_of(wavegate.check(source))[0]["findings"]] == ["", ""]


@pytest.mark.parametrize("body, edits", [
    (WRITE.format("") + "s_barrier\n" + READ, ["s_waitcnt lgkmcnt(0)"]),
    (WRITE.format("") + READ, ["s_waitcnt lgkmcnt(0)", "s_barrier"]),
    (WRITE.format("1:\n") + WAIT + "s_barrier\n" + READ + "s_sub_u32 s2, s2, 1\ns_cbranch_scc0 1b\n",
     ["s_barrier"]),
])
def test_an_lds_race_gets_a_wait_or_a_barrier(wavegate, tmp_path, body, edits):
    source = write(tmp_path / "a.s", {"k": body})
    assert added(wavegate, source, *TWO_WAVES) == edits
    placed = wavegate.run("fix", assemble(source, tmp_path / "a.co"), *TWO_WAVES, status=1)
    assert f"put {' and '.join(edits)} ahead of" in placed.stdout and "not repaired" not in placed.stderr
    wavegate.run("fix", source, "--write", *TWO_WAVES, status=0)
    wavegate.check(source, *TWO_WAVES, status=0)


def test_lds_races_share_a_wait_that_lies_on_every_path(wavegate, tmp_path):
    loads = "".join(f"s_mov_b32 m0, {256 * i}\ns_nop 0\nbuffer_load_dword v0, s[0:3], 0 offen lds\n"
                    for i in range(2))
    start = "v_lshlrev_b32 v1, 2, v0\n" + loads
    first, second = "ds_write_b32 v1, v0\n", "ds_write_b32 v1, v0 offset:256\n"
    source = write(tmp_path / "a.s", {"k": start + first + second})
    assert added(wavegate, source, "--block", 64) == ["s_waitcnt vmcnt(0)"]
    [cause] = wavegate.check(source, "--block", 64)["causes"]
    assert cause["example"]["remedy"]["instructions"] == "s_waitcnt vmcnt(0)"
    write(source, {"k": start + "s_cbranch_scc1 1f\n" + first + "1:\n" + second})
    assert added(wavegate, source, "--block", 64) == ["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"]


def test_a_barrier_stays_out_of_code_that_only_some_waves_run(wavegate, tmp_path):
    branch = "v_cmp_gt_u32 vcc, 64, v0\ns_cbranch_vccz 1f\n"
    source = write(tmp_path / "a.s", {"k": WRITE.format("") + WAIT + branch + READ + "1:\ns_nop 0\n"})
    wavegate.run("fix", source, "--write", *TWO_WAVES, status=0)
    assert "s_barrier\ns_cbranch_vccz 1f" in source.read_text()


@pytest.mark.parametrize("body", [
    pytest.param(WRITE.format("v_and_b32 v1, 0xff, v1\n") + READ, id="two waves write the same bytes"),
    pytest.param(WRITE.format("") + READ + "v_and_b32 v2, 0x3fc, v2\nds_write_b32 v2, v0\n",
                 id="an address depends on data"),
])
def test_no_barrier_is_offered_without_a_proof(wavegate, tmp_path, body):
    process = wavegate.run("fix", write(tmp_path / "a.s", {"k": body}), *TWO_WAVES, status=1)
    assert "+s_barrier" not in process.stdout and "not repaired" in process.stderr
