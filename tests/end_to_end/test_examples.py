"""The examples that the README points to."""
import difflib

import pytest

from replays import collect, compile_opencl, findings, outcomes, rows, shape_name


@pytest.fixture(scope="module")
def late_wait(wavegate, root):
    folder = root / "examples" / "late-wait"

    def check(name, *options, status):
        shapes = [] if "--shape" in options else ["--shapes", folder / "shapes.txt"]
        launch = ["--launch", folder / "launch.yaml"]
        return wavegate.check(folder / name, *launch, *shapes, *options, status=status)
    return check


def test_the_repair_moves_one_wait(root):
    before, after = ((root / "examples" / "late-wait" / name).read_text().splitlines()
                     for name in ("before.s", "after.s"))
    changed = [line[2:] for line in difflib.ndiff(before, after) if line[0] in "+-"]
    assert len(changed) == 2 and changed[0] == changed[1] and "s_waitcnt lgkmcnt(0)" in changed[0]


def test_before_races_at_every_shape_but_the_single_iteration_and_still_validates(late_wait):
    report = late_wait("before.s", status=1)
    assert outcomes(report) == ["VALIDATED"] * 10
    assert [shape_name(row["shape"]) for row in rows(report) if not row.get("fingerprints")] == ["256x256x32"]
    assert len(findings(report)) == 4
    for finding in findings(report):
        assert finding["producer"]["text"].startswith("ds_read_b128")
        assert finding["consumer"]["text"].startswith("v_cvt_pk_bf16_f32")
        assert finding["foundBy"] == ["STATIC", "REPLAY"]
        assert finding["confirmation"] == "CONFIRMED" and len(finding["shapes"]) == 9


def test_after_is_clean_and_fully_executed(late_wait):
    report = late_wait("after.s", status=0)
    assert outcomes(report) == ["VALIDATED"] * 10
    assert collect(report, "findings") == []
    assert report["files"][0]["kernels"][0]["coverage"] == {
        "waits": 8, "waitsExecuted": 8, "memoryInstructions": 22, "memoryInstructionsExecuted": 22}


def test_one_iteration_leaves_the_static_findings_not_reached(late_wait):
    report = late_wait("before.s", "--shape", "64x64x32", status=1)
    assert [(finding["foundBy"], finding["confirmation"]) for finding in findings(report)] == [
        (["STATIC"], "NOT_REACHED")] * 4
    coverage = report["files"][0]["kernels"][0]["coverage"]
    assert (coverage["waitsExecuted"], coverage["memoryInstructionsExecuted"]) == (6, 16)


def test_worst_case_timing_corrupts_only_the_racing_kernel(late_wait):
    options = ["--shape", "64x64x32", "--shape", "70x45x100x2", "--worst-case-timing"]
    assert outcomes(late_wait("before.s", *options, status=1)) == ["VALIDATED", "MISMATCHED"]
    assert outcomes(late_wait("after.s", *options, status=0)) == ["VALIDATED", "VALIDATED"]


def test_the_report_does_not_depend_on_the_thread_count(late_wait):
    one, two = (late_wait("before.s", "--shape", "300x260x200", "--jobs", jobs, status=1) for jobs in (1, 2))
    assert one["files"] == two["files"]


@pytest.mark.parametrize("name, elements", [("gemm_f16", 1024 * 1024), ("gemm_xf32", 768 * 512)])
def test_the_benchmark_kernels_validate_exactly(wavegate, root, tmp_path, name, elements):
    folder = root / "examples" / "gemm"
    code = compile_opencl(folder / f"{name}.cl", "gfx950", tmp_path / "gemm.co")
    (row,) = rows(wavegate.check(code, "--launch", folder / f"{name}.launch.yaml", status=0))
    assert row["outcome"] == "VALIDATED"
    assert int(row["validation"]["elements"]) == elements and row["validation"].get("maxError", 0) == 0


def test_a_dropped_low_product_does_not_hide_in_the_tolerance(wavegate, root, tmp_path):
    folder = root / "examples" / "gemm"
    lines = (folder / "gemm_xf32.cl").read_text().splitlines(keepends=True)
    (tmp_path / "short.cl").write_text("".join(line for line in lines if "(x_low, y_high" not in line))
    code = compile_opencl(tmp_path / "short.cl", "gfx950", tmp_path / "short.co")
    launch = folder / "gemm_xf32.launch.yaml"
    report = wavegate.check(code, "--launch", launch, "--shape=256x256x64", status=1)
    assert outcomes(report) == ["MISMATCHED"]


def test_a_launch_with_zeroed_arguments_says_what_it_may_have_missed(wavegate, root):
    report = wavegate.check(root / "examples" / "late-wait" / "after.s", "--grid=1", "--block=256", status=0)
    (note,) = collect(report, "notes")
    assert "loops may not have run; --launch" in note
