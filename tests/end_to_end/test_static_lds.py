"""The static pass's check of LDS: sizes, gaps, causes and diffs. test_mutation.py covers what it finds."""
import re

import pytest

from replays import collect, compile_opencl, findings
from sources import ENDLESS, HAZARD, assemble, kernels_of, listing_of, write

PRELUDE = """
#define X ((int)__builtin_amdgcn_workitem_id_x())
#define Y ((int)__builtin_amdgcn_workitem_id_y())
#define BARRIER __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); __builtin_amdgcn_s_barrier(); \\
                __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
"""
REQUIRED = "reqd_work_group_size(256, 1, 1)"
AT_MOST = "amdgpu_flat_work_group_size(1, {})".format
SUPPRESSIONS = "version: 1\nsuppressions:\n"
REVERSE = "__local volatile int t[256]; t[X] = X; STEP out[X] = t[255 - X];"
TRANSPOSE = "__local volatile int t[16][16]; t[Y][X] = X + Y * n; STEP out[16 * Y + X] = t[X][Y];"
SCATTER = "__local volatile int t[256]; t[(out[X] + X) & 255] = X; BARRIER out[X] = t[X];"


@pytest.fixture
def build(tmp_path):
    def build(body, size=REQUIRED, step="BARRIER", name="k"):
        source = tmp_path / f"{name}.cl"
        source.write_text(f"{PRELUDE} __kernel __attribute__(({size})) void k(__global int* out, int n) "
                          f"{{ {body.replace('STEP', step)} }}")
        return compile_opencl(source, "gfx942", source.with_suffix(".co"))
    return build


def causes(report):
    return [gap["cause"] for gap in collect(report, "gaps")]


def source_of_size(report):
    return kernels_of(report)[0]["lds"]["workgroups"][0]["source"]


@pytest.mark.parametrize("size, source", [(REQUIRED, "REQUIRED_SIZE"), (AT_MOST(256), "MAXIMUM_SIZE")])
def test_the_metadata_gives_the_size(wavegate, build, size, source):
    assert source_of_size(wavegate.check(build(REVERSE, size), status=0)) == source
    racing = wavegate.check(build(REVERSE, size, step=""), status=1)
    assert [(race["kind"], race["foundBy"]) for race in findings(racing)] == [("lds-race", ["STATIC"])]


@pytest.mark.parametrize("body, size, block", [
    pytest.param(REVERSE, AT_MOST(1024), "256", id="the compiler's default"),
    pytest.param(REVERSE, AT_MOST(512), "256", id="a maximum that its LDS is too small for"),
    pytest.param(TRANSPOSE, AT_MOST(256), "16x16", id="a tile")])
def test_a_guessed_size_gives_no_error_and_block_settles_it(wavegate, build, body, size, block):
    racing = build(body, size, step="")
    guessed = wavegate.check(racing, status=3)
    assert causes(guessed) == ["lds-unchecked"] and "--block" in collect(guessed, "gaps")[0]["reason"]
    assert source_of_size(wavegate.check(racing, "--block", block, status=1)) == "OPTION"
    wavegate.check(build(body, size), "--block", block, status=0)


def test_a_race_between_writes_alone_puts_the_maximum_in_doubt(wavegate, build):
    code = build("__local volatile int t[600]; t[X] = X; t[X + 255] = n; BARRIER out[X] = t[2 * X];",
                 AT_MOST(256))
    assert causes(wavegate.check(code, status=3)) == ["lds-unchecked"]
    wavegate.check(code, "--block=255", status=0)
    wavegate.check(code, "--block=256", status=1)


def test_code_that_numbers_its_work_items_from_every_axis_needs_no_shape(wavegate, build):
    flat = REVERSE.replace("X", "(X + Y * (int)__builtin_amdgcn_workgroup_size_x())")
    wavegate.check(build(flat, AT_MOST(256)), status=0)
    wavegate.check(build(flat, AT_MOST(256), step=""), status=1)


@pytest.mark.parametrize("body, block", [(REVERSE, "256"), (TRANSPOSE, "16x16")])
def test_a_listing_is_checked_like_its_code_object(wavegate, build, body, block):
    def check(step, *options, status):
        return wavegate.check(listing_of(build(body, AT_MOST(1024), step)), "--arch=gfx942", *options,
                              status=status)

    assert causes(check("", status=3)) == ["lds-unchecked"]
    check("BARRIER", "--block", block, status=0)
    binary = wavegate.check(build(body, AT_MOST(1024), ""), "--block", block, status=1)
    listed = check("", "--block", block, status=1)
    assert [race["fingerprint"] for race in findings(listed)] == [
        race["fingerprint"] for race in findings(binary)]


@pytest.mark.parametrize("before, after", [
    pytest.param("s_endpgm\n.p2align 8", "", id="the entry for preloaded arguments"),
    pytest.param("", "s_endpgm\nv_mov_b32 v1, 0", id="code that nothing reaches"),
])
def test_a_listing_is_checked_from_where_waves_start(wavegate, tmp_path, before, after):
    race = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\nds_read_b32 v2, v1 offset:256\ns_waitcnt 0\n" \
           "global_store_dword v1, v2, s[0:1]"
    code = assemble(write(tmp_path / "k.s", {"k": f"{before}\n{race}\n{after}\n"}), tmp_path / "k.co")
    report = wavegate.check(listing_of(code), "--arch=gfx942", "--block=128", status=1)
    assert [found["kind"] for found in findings(report)] == ["lds-race"]


def test_one_wave_needs_no_barrier(wavegate, build):
    wavegate.check(build(REVERSE, AT_MOST(1024), step=""), "--block=64", status=0)


def test_a_race_that_both_analyses_find_is_one_confirmed_finding(wavegate, build):
    code = build(REVERSE, step="")
    (race,) = findings(wavegate.check(code, "--grid=1", "--block=256", status=1))
    assert (race["foundBy"], race["confirmation"]) == (["STATIC", "REPLAY"], "CONFIRMED")
    for only in ("static", "replay"):
        (alone,) = findings(wavegate.check(code, "--grid=1", "--block=256", "--only", only, status=1))
        assert alone["fingerprint"] == race["fingerprint"]


def test_an_unknown_address_is_safe_between_barriers(wavegate, build):
    gather = "__local volatile int t[256]; t[X] = X; STEP out[X] = t[out[X]];"
    wavegate.check(build(gather), status=0)
    assert causes(wavegate.check(build(gather, step=""), status=3)) == ["lds-unchecked"]


def test_a_race_that_needs_a_large_argument_is_no_error(wavegate, build):
    rows = "__local volatile int t[300]; t[X] = X; if (X % 64 < n) out[X] = t[X + 8];"
    assert causes(wavegate.check(build(rows), status=3)) == ["lds-unchecked"]


def test_unchecked_accesses_are_counted_and_a_replay_or_a_suppression_settles_them(wavegate, build, tmp_path):
    code = build(SCATTER)
    text = wavegate.run("check", code, status=3).stdout
    assert "1 of 2 LDS accesses were not checked" in text
    last_line = text.splitlines()[-1]
    assert re.search(r"checked: +waits\. Not checked: LDS, global memory and the output", last_line)

    (kernel,) = kernels_of(wavegate.check(code, "--grid=1", "--block=256", status=0))
    assert (kernel["lds"]["resolved"], kernel["lds"]["replayed"]) == (1, 1)

    def suppressed(entry, status):
        (tmp_path / "s.yaml").write_text(f"{SUPPRESSIONS}- {{kernel: k, reason: ranks{entry}}}\n")
        return wavegate.check(code, "--suppressions", tmp_path / "s.yaml", status=status)

    suppressed("", status=3)
    accepted = suppressed(", kind: lds-unchecked", status=0)
    assert [gap["suppressionReason"] for gap in collect(accepted, "acceptedGaps")] == ["ranks"]
    assert accepted["summary"]["checked"]["lds"] == 0


def test_dynamic_lds_bounds_the_accesses(wavegate, tmp_path):
    body = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0 offset:{}\n".format
    source = write(tmp_path / "k.s", {"k": body(4096)})
    (doubt,) = collect(wavegate.check(source, "--block=64", status=0), "findings")
    assert (doubt["kind"], doubt["severity"]) == ("out-of-bounds", "WARNING")
    assert collect(wavegate.check(source, "--block=64", "--dynamic-lds=4096", status=0), "findings") == []
    assert findings(wavegate.check(source, "--block=64", "--dynamic-lds=1024", status=1))


@pytest.mark.parametrize("only", ["static", "replay"])
@pytest.mark.parametrize("address, status", [(1024, 1), (0x10000, 1), (0x100000, 0), (0x7FFFFF00, 0)])
def test_lanes_may_be_parked_far_outside_lds_but_not_just_past_it(wavegate, tmp_path, only, address, status):
    source = write(tmp_path / "k.s", {"k": f"v_mov_b32 v1, {address}\nds_write_b32 v1, v0\n"})
    wavegate.check(source, "--grid=1", "--block=64", "--dynamic-lds=0", "--only", only, status=status)


def test_static_findings_survive_a_replay_that_runs_out_of_time(wavegate, tmp_path):
    source = write(tmp_path / "k.s", {"k": HAZARD + ENDLESS})
    report = wavegate.check(source, "--grid=1", "--block=64", "--max-kernel-seconds=1",
                            f"--max-workgroup-steps={2**31 - 1}", status=1)
    assert [finding["kind"] for finding in findings(report)] == ["read-before-wait"]
    assert causes(report) == ["replay-stopped"]


class TestCauses:
    """Each `t[X + 256 * i]` is written by one wave and read by another."""

    @staticmethod
    def racing(build, rows, name):
        body = "".join(f"t[X + 256 * {row}] = X;" for row in rows)
        body += "".join(f"out[X] += t[255 - X + 256 * {row}];" for row in rows)
        return build("__local volatile int t[1024];" + body, name=name)

    @staticmethod
    def pairs_by_state(comparison):
        return {change["state"]: max(len(change["finding"]["pairs"]), 1)
                for change in comparison["kernels"][0]["findings"]}

    def test_one_missing_barrier_is_one_finding(self, wavegate, build):
        (race,) = findings(wavegate.check(self.racing(build, [0, 1, 2], "k"), status=1))
        assert len(race["pairs"]) == 3 and race["fingerprint"] == race["pairs"][0]["fingerprint"]

    def test_any_pair_s_fingerprint_suppresses_it(self, wavegate, build, tmp_path):
        code = self.racing(build, [0, 1, 2], "k")
        last = findings(wavegate.check(code, status=1))[0]["pairs"][-1]["fingerprint"]
        (tmp_path / "s.yaml").write_text(f"{SUPPRESSIONS}- {{fingerprint: '{last}', reason: known}}")
        wavegate.check(code, "--suppressions", tmp_path / "s.yaml", status=0)

    def test_diff_calls_a_pair_new_beside_older_ones(self, wavegate, build):
        fewer, more = self.racing(build, [0, 1], "fewer"), self.racing(build, [0, 1, 2], "more")
        assert self.pairs_by_state(wavegate.json("diff", fewer, more, status=1)) == {"NEW": 1, "UNCHANGED": 2}
        undone = wavegate.json("diff", more, fewer, status=0)
        assert self.pairs_by_state(undone) == {"FIXED": 1, "UNCHANGED": 2}

    def test_a_race_is_not_fixed_by_code_that_cannot_be_checked(self, wavegate, build):
        comparison = wavegate.json("diff", self.racing(build, [0], "before"), build(SCATTER), status=3)
        assert self.pairs_by_state(comparison) == {"NOT_RECHECKED": 1}
