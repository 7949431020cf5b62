"""examples/stream-k is clean as it stands, and taking out any step of its handoff is caught."""
import pytest

from replays import collect, compile_opencl, findings, outcomes, rows

TARGETS = ["gfx942", "gfx1100", "gfx1201"]
PLAIN_PARTIAL_STORES = ("sums[i], DEVICE_STORE)", 'sums[i], "")')
PLAIN_PARTIAL_LOADS = ("+ i, DEVICE_LOAD)", '+ i, "")')
PLAIN_POLLS = ("flag, DEVICE_LOAD)", 'flag, "")')
WAVE_0_POLLS = ("for (uint raised = 0;", "for (uint raised = item >= WAVE;")
INVALIDATE = {"gfx942": "buffer_inv sc1", "gfx1100": r"buffer_gl1_inv\n buffer_gl0_inv",
              "gfx1201": "global_inv scope:SCOPE_DEV"}


def without(comment):
    """The edit that turns the line with this comment into nothing."""
    return comment, None


def barrier_after_polls(*more):
    return "  accumulator sums;\n", f"RUN(BARRIER); {''.join(more)}\n  accumulator sums;\n"


@pytest.fixture
def check(wavegate, root, tmp_path):
    folder = root / "examples" / "stream-k"

    def run(arch, *edits, options=(), status=None):
        text = (folder / "stream_k.cl").read_text()
        for old, new in edits:
            assert text.count(old) == 1, old
            if new is None:
                old, new = next(line for line in text.splitlines() if old in line), ""
            text = text.replace(old, new)
        (tmp_path / "stream_k.cl").write_text(text)
        code = compile_opencl(tmp_path / "stream_k.cl", arch, tmp_path / "stream_k.co")
        return wavegate.check(code, "--launch", folder / "launch.yaml", *options, status=status)
    return run


def assert_clean(report):
    assert outcomes(report) == ["VALIDATED"] * 3
    assert collect(report, "findings") == []


def assert_caught(report, kinds):
    assert {finding["kind"] for finding in findings(report)} & set(kinds)
    # The last shape gives each workgroup one whole tile, so nothing is handed over.
    assert [bool(row.get("fingerprints")) for row in rows(report)] == [True, True, False]


@pytest.mark.parametrize("arch", TARGETS)
@pytest.mark.parametrize("options", [[], ["--stream-k-grid=16"], ["--worst-case-timing"]])
def test_the_whole_handoff_is_clean(check, arch, options):
    assert_clean(check(arch, options=options, status=0))


def test_step_1_partials_that_stay_in_one_l2(check):
    assert_caught(check("gfx942", PLAIN_PARTIAL_STORES, status=1), ["stale-handoff"])


def test_step_1_met_by_a_write_back(check):
    write_back = ("RUN(WAIT_FOR_STORES);", 'RUN("buffer_wbl2 sc1"); RUN(WAIT_FOR_STORES);')
    assert_clean(check("gfx942", PLAIN_PARTIAL_STORES, write_back, status=0))


def test_step_1_needs_nothing_where_there_is_one_l2(check):
    assert_clean(check("gfx1201", PLAIN_PARTIAL_STORES, status=0))


@pytest.mark.parametrize("arch", TARGETS)
@pytest.mark.parametrize("line", ["Step 2", "wave 0 knows it"])
def test_step_2_flag_ahead_of_the_partials(check, arch, line):
    assert_caught(check(arch, without(line), status=1), ["global-race"])


# A plain store is device-scope on gfx1100.
@pytest.mark.parametrize("arch", ["gfx942", "gfx1201"])
def test_step_3_flag_without_device_scope(check, arch):
    assert_caught(check(arch, ("flag, 1, DEVICE_STORE)", 'flag, 1, "")'), status=1), ["stale-handoff"])


@pytest.mark.parametrize("arch", TARGETS)
def test_step_4_poll_of_a_stale_cache(check, arch):
    assert_caught(check(arch, PLAIN_POLLS, status=1), ["stale-handoff"])


@pytest.mark.parametrize("arch", TARGETS)
def test_step_4_met_by_an_invalidate_in_the_loop(check, arch):
    invalidate = ("LOAD(raised,", f'RUN("{INVALIDATE[arch]}"); RUN(WAIT_FOR_LOADS); LOAD(raised,')
    assert_clean(check(arch, PLAIN_POLLS, invalidate, status=0))


@pytest.mark.parametrize("arch", TARGETS)
def test_step_5_partials_from_a_stale_cache(check, arch):
    assert_caught(check(arch, PLAIN_PARTIAL_LOADS, status=1), ["stale-handoff"])


@pytest.mark.parametrize("arch", TARGETS)
def test_step_5_met_by_an_invalidate(check, arch):
    invalidate = barrier_after_polls(f'RUN("{INVALIDATE[arch]}"); RUN(WAIT_FOR_LOADS);')
    assert_clean(check(arch, PLAIN_PARTIAL_LOADS, invalidate, status=0))


@pytest.mark.parametrize("arch", TARGETS)
def test_step_6_waves_that_neither_poll_nor_pass_a_barrier(check, arch):
    assert_caught(check(arch, WAVE_0_POLLS, status=1), ["global-race"])


@pytest.mark.parametrize("arch", TARGETS)
def test_step_6_met_by_a_barrier_after_one_wave_polls(check, arch):
    assert_clean(check(arch, WAVE_0_POLLS, barrier_after_polls(), status=0))


@pytest.mark.parametrize("arch", TARGETS)
def test_step_6_flag_lowered_before_every_wave_has_seen_it(check, arch):
    assert_caught(check(arch, without("Step 6"), status=1), ["global-race", "deadlock"])


@pytest.mark.parametrize("arch", TARGETS)
def test_a_flag_that_is_never_raised(check, arch):
    report = check(arch, without("Step 3"), status=1)
    assert_caught(report, ["deadlock"])
    assert outcomes(report) == ["INCOMPLETE", "INCOMPLETE", "VALIDATED"]
