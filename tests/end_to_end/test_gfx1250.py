"""gfx1250's transfers, named barriers, barriers in LDS and clusters, in replay and in the static pass."""
import pytest

from manual import ROOT
from programs import FOLDER, build, reasons, run
from replays import collect, compile_hip, findings, outcomes
from sources import kernels_of, verdicts

LAUNCH = """
version: 1
buffers:
  in: {type: i32, shape: [512], value: 7 * index + 1}
  out: {type: i32, shape: [512], role: output, expect: "in[index + 127 - 2 * (index % 128)]"}
  spare: {type: i32, shape: [512], role: scratch}
launches:
  - {grid: 4, block: 128, CLUSTER arguments: [pointer: in, pointer: out, pointer: spare]}
"""
# Both analyses find these.
LDS_RACES = {"async_load_wait", "async_store_wait", "tensor_load_wait", "tensor_load_barrier",
             "tensor_store_barrier", "tensor_gaps_barrier", "named_right_partner", "named_second_barrier"}
# Polling, and an address that follows from a workgroup's place in its cluster, take a replay.
LEFT_TO_REPLAY = {"cell_async_arrival", "cell_tensor_last_arrival", "multicast_wait"}
ERRORS = dict.fromkeys(LDS_RACES | LEFT_TO_REPLAY, "lds-race") | {
    "named_enough_members": "deadlock", "cluster_release": "global-race", "cluster_barrier": "global-race",
    "cluster_acquire": "stale-handoff", "cluster_size": "global-race"}


@pytest.fixture(scope="module", params=[1, 3], ids="O{}".format)
def code(root, tmp_path_factory, request):
    output = tmp_path_factory.mktemp("gfx1250") / "kernels.s"
    return compile_hip(root / "tests/ordering/gfx1250.hip", "gfx1250", request.param, output)


@pytest.fixture
def launch(tmp_path):
    def write(cluster=None):
        path = tmp_path / "launch.yaml"
        path.write_text(LAUNCH.replace("CLUSTER", "" if cluster is None else f"cluster: {cluster},"))
        return ["--launch", path]
    return write


def errors(report):
    kinds = {kernel["name"]: {found["kind"] for found in kernel["findings"] if found["severity"] == "ERROR"}
             for kernel in kernels_of(report)}
    return {name: found for name, found in kinds.items() if found}


def test_sound_kernels_validate_under_any_timing(wavegate, code, launch):
    for timing in [], ["--worst-case-timing"]:
        report = wavegate.check(code, "--kernel=ok_*", *launch(), *timing, status=0)
        assert all("REPLAY" not in finding["foundBy"] for finding in collect(report, "findings"))
        assert outcomes(report) == ["VALIDATED"] * 9


def test_replay_finds_each_missing_step(wavegate, code, launch):
    found = errors(wavegate.check(code, "--only=replay", *launch(), status=1))
    assert found.keys() == ERRORS.keys()
    assert {name: found[name] for name, kind in ERRORS.items() if kind not in found[name]} == {}


@pytest.mark.parametrize("kernel", ["async_load_wait", "tensor_load_wait"])
def test_a_late_transfer_corrupts_the_output(wavegate, code, launch, kernel):
    arguments = [code, "--kernel", kernel, *launch()]
    assert outcomes(wavegate.check(*arguments, status=1)) == ["VALIDATED"]
    assert outcomes(wavegate.check(*arguments, "--worst-case-timing", status=1)) == ["MISMATCHED"]


def test_the_static_pass_finds_the_races_in_lds_and_leaves_polling_to_replay(wavegate, code):
    report = wavegate.check(code, "--block=128", status=1)
    assert errors(report) == dict.fromkeys(LDS_RACES, {"lds-race"})
    for name, verdict in verdicts(report).items():
        takes_replay = name in LEFT_TO_REPLAY or name.startswith("ok_cell")
        assert verdict == ("HAZARD" if name in LDS_RACES else "INCONCLUSIVE" if takes_replay else "CLEAN")


def test_a_clusters_barrier_orders_only_its_own_workgroups(wavegate, code, launch):
    for size in 2, 4:
        report = wavegate.check(code, "--kernel=cluster_size", *launch(size), status=0)
        assert outcomes(report) == ["VALIDATED"]
    assert findings(wavegate.check(code, "--kernel=cluster_size", *launch(1), status=1))


@pytest.mark.parametrize("cluster, message", [
    (3, "no multiple"), (0, "at least one workgroup"), ([], "one to three sizes"), ([4, 4, 2], "1 to 16")])
def test_a_cluster_that_no_runtime_would_launch_is_refused(wavegate, code, launch, cluster, message):
    assert message in wavegate.refusal(code, "--kernel=cluster_size", *launch(cluster))


def test_a_kernel_is_not_replayed_in_a_cluster_that_it_was_not_built_for(wavegate, code, launch):
    [gap] = collect(wavegate.check(code, "--kernel=ok_cluster", *launch(4), status=3), "gaps")
    assert "built for 2x1x1" in gap["reason"]


def test_a_program_launches_clusters(wavegate, hip, tmp_path):
    program = build(hip, FOLDER / "clusters.hip", tmp_path / "pairs", "--offload-arch=gfx1250", "-nogpulib")
    report, process = run(wavegate, tmp_path, [program, 2], status=0)
    assert (process.stdout, findings(report)) == ("11 10\n", [])
    report, _ = run(wavegate, tmp_path, [program, 1], status=1)
    assert {finding["kind"] for finding in findings(report)} == {"global-race"}
    report, _ = run(wavegate, tmp_path, [program, 3], status=3)
    assert "no multiple of the cluster" in reasons(report)[0]


def test_tritons_layouts_are_the_emulators(wavegate, triton, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "clang-22")
    monkeypatch.setenv("TRITON_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "examples/triton"))
    command = [triton, "-B", FOLDER / "triton_gfx1250.py"]
    _, process = run(wavegate, tmp_path, command, "--arch=gfx1250", status=0)
    assert process.stdout == "ds_load_tr8_b64 v_wmma_scale_f32_16x16x128_f8f6f4\ntensor_load_to_lds\n"
