"""`wavegate diff`: what it calls new, how it classifies a change, and its exit statuses."""
import json

import pytest

from sources import CLEAN, HAZARD, UNDECODABLE, assemble, write

OTHER_HAZARD = "global_load_dword v5, v[6:7], off\nv_mov_b32 v4, v5\n"
LOOP = "1:\ns_sub_u32 s4, s4, 1\n{}s_cmp_lg_u32 s4, 0\ns_cbranch_scc1 1b\n"


@pytest.fixture
def diff(wavegate, tmp_path):
    """Compares two sources, each given as a body or as bodies by name."""
    def run(before, after, *options, status):
        paths = [write(tmp_path / name, kernels if isinstance(kernels, dict) else {"k": kernels})
                 for name, kernels in (("before.s", before), ("after.s", after))]
        return wavegate.json("diff", *paths, *options, status=status)
    return run


def states(comparison):
    return sorted(entry["state"] for kernel in comparison["kernels"] for entry in kernel["findings"])


def counts(code, group):
    return {fate: count for fate, count in code.get(group, {}).items() if count}


def test_example_moves_one_wait(wavegate, root):
    folder = root / "examples" / "late-wait"
    before, after = folder / "before.s", folder / "after.s"
    replay = ["--launch", folder / "launch.yaml", "--shapes", folder / "shapes.txt"]
    [kernel] = wavegate.json("diff", before, after, *replay, status=0)["kernels"]
    assert kernel["kind"] == "SYNCHRONIZATION_ONLY"
    assert counts(kernel["code"], "waits") == {"moved": 1}
    assert {entry["state"] for entry in kernel["findings"]} == {"FIXED"}
    assert kernel["before"]["kernel"]["resources"] == kernel["after"]["kernel"]["resources"]
    assert [shape["outputs"] for shape in kernel["shapes"]] == ["BIT_IDENTICAL"] * 10
    assert [shape["before"]["errors"] > 0 for shape in kernel["shapes"]] == [False] + [True] * 9
    assert not any(shape["after"]["errors"] for shape in kernel["shapes"])
    [wait] = kernel["code"]["changedWaits"]
    assert wait["beforeCover"]["instructions"] - wait["afterCover"]["instructions"] == 4
    assert "1 wait moved; nothing else changed" in wavegate.run("diff", before, after, status=0).stdout
    assert "new error" in wavegate.run("diff", after, before, status=1).stdout


def test_only_new_findings_fail(diff):
    assert states(diff(HAZARD, HAZARD + OTHER_HAZARD, status=1)) == ["NEW", "UNCHANGED"]
    assert states(diff(HAZARD + OTHER_HAZARD, HAZARD, status=0)) == ["FIXED", "UNCHANGED"]


def test_mending_one_of_many_warnings_makes_no_other_new(diff):
    pairs = [f"v_mov_b32 v{i}, 0\nv_readfirstlane_b32 s4, v{i}\ns_nop 7\n" for i in range(8)]
    assert states(diff("".join(pairs), "".join(pairs[1:]), status=0)) == ["FIXED"] + ["UNCHANGED"] * 7


@pytest.mark.parametrize("name, ahead", [
    ("k", "s_mov_b32 s5, 1\nv_mov_b32 v3, 0\n"),
    ("k", CLEAN),  # Copies of the finding's own instructions.
    ("renamed", ""),
    ("renamed", "v_mov_b32 v3, 0\n"),
])
def test_shifting_or_renaming_makes_nothing_new(diff, name, ahead):
    comparison = diff({"k": HAZARD, "other": CLEAN}, {"other": CLEAN, name: ahead + HAZARD}, status=0)
    assert states(comparison) == ["UNCHANGED"]
    assert [kernel["before"]["kernel"]["name"] for kernel in comparison["kernels"]] == ["other", "k"]


@pytest.mark.parametrize("inserted, kind, group", [
    ("s_nop 1\n", "SYNCHRONIZATION_ONLY", "delaysAndBarriers"),
    ("s_barrier\n", "SYNCHRONIZATION_ONLY", "delaysAndBarriers"),
    ("s_waitcnt vmcnt(0)\n", "SYNCHRONIZATION_ONLY", "waits"),
    ("v_mov_b32 v3, 0\n", "OTHER", "others"),
])
def test_an_insertion_in_a_loop_leaves_its_branch_unchanged(diff, inserted, kind, group):
    [kernel] = diff(LOOP.format(""), LOOP.format(inserted), status=0)["kernels"]
    assert kernel["kind"] == kind
    changes = {name: counts(kernel["code"], name) for name in ("waits", "delaysAndBarriers", "others")}
    assert {name: found for name, found in changes.items() if found} == {group: {"added": 1}}


def test_a_branch_to_another_instruction_is_a_change(diff):
    body = "{}s_mov_b32 s5, 1\n{}s_sub_u32 s4, s4, 1\ns_cbranch_scc0 1b\n"
    [kernel] = diff(body.format("1:\n", ""), body.format("", "1:\n"), status=0)["kernels"]
    assert (kernel["kind"], counts(kernel["code"], "others")) == ("OTHER", {"modified": 1})


def test_a_moved_instruction_is_recognised(diff):
    moves = [f"v_mov_b32 v{i}, {i}\n" for i in range(6)]
    [kernel] = diff("".join(moves), "".join(moves[1:] + moves[:1]), status=0)["kernels"]
    assert counts(kernel["code"], "others") == {"moved": 1}


def test_a_changed_descriptor_is_not_identical(wavegate, tmp_path):
    before, after = write(tmp_path / "a.s", {"k": CLEAN}), tmp_path / "b.s"
    after.write_text(before.read_text().replace("fixed_size 1024", "fixed_size 2048"))
    [kernel] = wavegate.json("diff", before, after, status=0)["kernels"]
    assert kernel["kind"] == "OTHER"
    assert [kernel[side]["kernel"]["resources"]["ldsBytes"] for side in ("before", "after")] == [1024, 2048]


def test_a_kernel_that_turns_inconclusive_is_no_pass_and_fixes_nothing(diff):
    assert diff(CLEAN, UNDECODABLE, status=3)["verdict"] == "INCONCLUSIVE"
    assert states(diff(HAZARD, UNDECODABLE, status=3)) == ["NOT_RECHECKED"]
    assert diff(UNDECODABLE, UNDECODABLE, status=0)["kernels"][0]["kind"] == "IDENTICAL"


def test_directories_of_binaries_pair_by_path_and_name(wavegate, tmp_path):
    for side, files in (("old", {"a": {"k": HAZARD}, "b": {"k": CLEAN, "gone": "s_nop 1"}}),
                        ("new", {"a": {"k": CLEAN}, "b": {"k": CLEAN}, "c": {"fresh": OTHER_HAZARD}})):
        (tmp_path / side).mkdir()
        for name, kernels in files.items():
            assemble(write(tmp_path / "x.s", kernels), tmp_path / side / f"{name}.co")
    comparison = wavegate.json("diff", tmp_path / "old", tmp_path / "new", status=1)
    assert [kernel["kind"] for kernel in comparison["kernels"]] == [
        "SYNCHRONIZATION_ONLY", "IDENTICAL", "ADDED", "REMOVED"]
    assert states(comparison) == ["FIXED", "NEW"]


def test_source_and_its_binary_are_identical(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"k": HAZARD + LOOP.format("")})
    [kernel] = wavegate.json("diff", source, assemble(source, tmp_path / "a.co"), status=0)["kernels"]
    assert kernel["kind"] == "IDENTICAL"


def test_a_suppression_covers_a_new_finding(diff, tmp_path):
    (tmp_path / "known.yaml").write_text("version: 1\nsuppressions:\n- {kernel: k, reason: accepted}\n")
    assert diff(CLEAN, HAZARD, "--suppressions", tmp_path / "known.yaml", status=0)["verdict"] == "CLEAN"


def test_sarif_leaves_out_what_was_fixed(wavegate, tmp_path):
    before, after = write(tmp_path / "a.s", {"k": HAZARD}), write(tmp_path / "b.s", {"k": OTHER_HAZARD})
    log = json.loads(wavegate.run("diff", before, after, "--format", "sarif", status=1).stdout)
    assert [(result["baselineState"], result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
            for result in log["runs"][0]["results"]] == [("new", after.as_uri())]


def test_labels_name_the_two_sides(wavegate, tmp_path):
    source = write(tmp_path / "a.s", {"k": CLEAN})
    comparison = wavegate.json("diff", "--label", "old", "--label", "new", source, tmp_path, status=0)
    assert [comparison[side]["files"][0]["name"] for side in ("before", "after")] == ["old", "new/a.s"]


def test_a_bad_file_on_either_side_is_bad_input(wavegate, tmp_path):
    good, empty = write(tmp_path / "a.s", {"k": CLEAN}), tmp_path / "empty.co"
    empty.touch()
    for pair in (good, empty), (empty, good):
        assert "empty.co: the file is empty" in wavegate.run("diff", *pair, status=2).stderr
    assert "AFTER" in wavegate.run("diff", good, status=2).stderr
