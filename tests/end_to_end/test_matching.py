"""`wavegate diff` knows a finding by its load, and a kernel by the tokens of its name."""
import re

import pytest

from sources import CLEAN, HAZARD, write

WAIT = "s_waitcnt lgkmcnt(0)\n"
ARGUMENTS = "s_load_dwordx2 s[4:5], s[0:1], 0\ns_load_dwordx2 s[6:7], s[0:1], 8\n" + WAIT


def steps(*waits):
    """Loads that differ only in their place, each followed by its wait or by nothing, and then its use."""
    return "".join(f"ds_read_b32 v1, v0\n{wait}v_add_f32 v2, v2, v1\n{WAIT}" for wait in waits)


def load(pointer, wait=""):
    return f"global_load_dword v1, v0, {pointer}\n{wait}v_add_f32 v2, v2, v1\ns_waitcnt vmcnt(0)\n"


def renumbered(body):
    return re.sub(r"\bv([12])\b", lambda register: f"v{int(register[1]) + 3}", body)


@pytest.fixture
def diff(wavegate, tmp_path):
    def run(before, after, *options):
        paths = [write(tmp_path / name, kernels if isinstance(kernels, dict) else {"k": kernels})
                 for name, kernels in (("before.s", before), ("after.s", after))]
        return wavegate.json("diff", *paths, *options)
    return run


def errors(comparison):
    return tuple(comparison["summary"][state + "Errors"] for state in ("new", "fixed", "unchanged"))


def test_other_registers_and_another_consumer_are_no_news(diff):
    body = steps("", WAIT, "")
    assert errors(diff(body, renumbered(body))) == (0, 0, 2)
    assert errors(diff(body, renumbered(body).replace("v_add_f32", "v_mul_f32"))) == (0, 0, 2)


def test_one_consumer_may_become_two(diff):
    wide = "ds_read_b64 v[2:3], v0\nv_pk_add_f32 v[4:5], v[2:3], v[2:3]\n"
    narrow = "ds_read_b64 v[2:3], v0\nv_add_f32 v4, v2, v2\nv_add_f32 v5, v3, v3\n"
    assert (errors(diff(wide, narrow)), errors(diff(narrow, wide))) == ((0, 0, 2), (0, 0, 1))


@pytest.mark.parametrize("edit", [str, renumbered])
def test_mending_one_load_does_not_excuse_breaking_its_twin(diff, edit):
    assert errors(diff(steps("", WAIT), edit(steps(WAIT, "")))) == (1, 1, 0)


def test_a_load_is_followed_past_new_ones_by_the_source_of_its_address(diff):
    wait = "s_waitcnt vmcnt(0)\n"
    before = ARGUMENTS + load("s[4:5]")
    assert errors(diff(before, renumbered(ARGUMENTS + load("s[6:7]", wait) + load("s[4:5]")))) == (0, 0, 1)
    assert errors(diff(before, renumbered(ARGUMENTS + load("s[6:7]") + load("s[4:5]", wait)))) == (1, 1, 0)


def test_a_repeated_mistake_outlives_a_new_layout(diff):
    def layout(first, count):
        return "".join(HAZARD.replace("v0", f"v0 offset:{first + 4 * i}") + WAIT for i in range(count))

    assert errors(diff(layout(0, 4), layout(64, 5))) == (1, 0, 4)
    assert errors(diff(layout(0, 1), layout(64, 2))) == (2, 1, 0)


def test_one_more_copy_is_new(diff):
    assert errors(diff(steps(""), renumbered(steps("", "")))) == (1, 0, 1)


def test_another_path_from_an_old_load_is_new(diff):
    body = "ds_read_b32 v1, v0\ns_cbranch_scc1 1f\nv_mov_b32 v2, v1\ns_endpgm\n1:\n{}v_add_f32 v2, v1, v1\n"
    assert errors(diff(body.format(WAIT), renumbered(body.format("")))) == (1, 0, 1)


def test_an_lds_race_outlives_another_form_of_write(diff):
    race = "v_lshlrev_b32 v1, 3, v0\n{}\n" + WAIT + "v_and_b32 v1, 0xff, v1\nds_read_b32 v2, v1\n" + WAIT
    race += "global_store_dword v[6:7], v2, off\n"
    before, after = race.format("ds_write_b32 v1, v0"), race.format("ds_write_b16 v1, v0")
    assert errors(diff(before, renumbered(after), "--block", 128)) == (0, 0, 1)


def test_half_a_repair_of_an_lds_race_is_no_news(diff):
    race = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v3, 0x100, v1\nds_read_b32 v2, v3\n{}ds_write_b32 v1, v0\n"
    race += WAIT + "global_store_dword v[6:7], v2, off\n"
    assert errors(diff(race.format(""), race.format("s_barrier\n"), "--block", 128)) == (0, 0, 1)


def pairs(comparison):
    return {tuple(kernel.get(side, {}).get("kernel", {}).get("name") for side in ("before", "after"))
            for kernel in comparison["kernels"]}


def test_names_that_gain_a_parameter_are_paired_on_the_rest(diff):
    settings = [(tile, split) for tile in ("MT64x64x16", "MT128x64x16") for split in (1, 2)]
    before = [f"Cijk_{tile}_GSU{split}_WG32_4_1_WGM8" for tile, split in settings]
    after = [f"Cijk_{tile}_AG0_GSU{split}_TLDSMn1_WG32_4_1" for tile, split in settings]
    comparison = diff(dict.fromkeys(before, HAZARD), dict.fromkeys(after[::-1], renumbered(HAZARD)))
    assert pairs(comparison) == set(zip(before, after)) and errors(comparison) == (0, 0, 4)


@pytest.mark.parametrize("before, after", [("Cijk_MT64x64x16_GSU1", "Cijk_MT128x64x16_GSU1_AG0"),
                                           ("_ZN5aiter10gemm_32x64E", "_ZN5aiter11gemm_32x128E")])
def test_kernels_are_never_paired_across_tiles(diff, before, after):
    comparison = diff({before: HAZARD}, {after: "s_mov_b32 s4, 0\n" + HAZARD})
    assert pairs(comparison) == {(before, None), (None, after)} and comparison["verdict"] == "HAZARD"


def test_one_word_for_another_makes_another_kernel(diff):
    comparison = diff({"moe_bf16_silu_32x64": CLEAN, "a": "s_nop 1\n"},
                      {"moe_bf16_gelu_32x64": renumbered(CLEAN), "b": "s_nop 2\n"})
    assert (None, "moe_bf16_gelu_32x64") in pairs(comparison)
