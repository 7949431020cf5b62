"""On generated programs, every register race that replay finds must also be found statically."""
import random
import re

import pytest

from replays import collect

KERNELS = 150
DESCRIPTOR = """
.amdhsa_kernel {name}
  .amdhsa_group_segment_fixed_size 4096
  .amdhsa_kernarg_size 8
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 32
  .amdhsa_next_free_sgpr 32
  {extra}
.end_amdhsa_kernel
"""
METADATA = """
  - {{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
      .wavefront_size: 64,
      .group_segment_fixed_size: 4096, .private_segment_fixed_size: 0, .sgpr_count: 32, .vgpr_count: 32,
      .max_flat_workgroup_size: 64, .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}"""


class Generator:
    """Loads, uses and waits at random, inside counted loops, branches and stretches with part of EXEC off."""

    def __init__(self, arch, seed):
        self.arch = arch
        self.rng = random.Random(seed)
        self.labels = 0

    def wait(self):
        count = self.rng.choice([0, 0, 1, 1, 2, 3, 7])
        if self.arch.startswith("gfx12"):
            return f"s_wait_{self.rng.choice(['loadcnt', 'loadcnt', 'dscnt', 'kmcnt', 'storecnt'])} {count}"
        return f"s_waitcnt {self.rng.choice(['vmcnt', 'lgkmcnt'])}({count})"

    def instruction(self):
        v, w = (f"v{self.rng.randrange(8, 24)}" for _ in range(2))
        first = self.rng.randrange(8, 24, 2)
        s = f"s{self.rng.randrange(8, 16)}"
        return self.rng.choice(
            [
                f"global_load_dword {v}, v1, s[2:3]",
                f"global_load_dwordx2 v[{first}:{first + 1}], v1, s[2:3]",
                f"global_load_short_d16{self.rng.choice(['', '_hi'])} {v}, v1, s[2:3]",
                f"flat_load_dword {v}, v[2:3]",
                f"global_store_dword v1, {v}, s[2:3]",
                f"ds_read_b32 {v}, v1",
                f"ds_write_b32 v1, {v}",
                f"ds_bpermute_b32 {v}, v1, {w}",
                "ds_read_b32 v30, v1\n" * 9,
                f"s_load_dword {s}, s[2:3], 0",
                f"v_xor_b32 {v}, {s}, {w}",
                f"v_fmac_f32 {v}, v0, v0",
                f"v_add_f16 v31, {v}, v0",
                f"v_readfirstlane_b32 {s}, {v}",
                f"s_add_u32 {s}, {s}, 1",
                *[self.wait() for _ in range(6)],
            ]
        )

    def block(self, depth):
        lines = []
        for _ in range(self.rng.randrange(2, 9)):
            lines += (
                self.structure(depth + 1) if depth < 3 and self.rng.random() < 0.2 else [self.instruction()]
            )
        return lines

    def structure(self, depth):
        self.labels += 1
        label, saved, body = f".L{self.labels}", 16 + 2 * depth, self.block(depth)
        return self.rng.choice(
            [
                [
                    f"s_mov_b32 s{saved}, {self.rng.randrange(1, 4)}",
                    f"{label}:",
                    *body,
                    f"s_sub_u32 s{saved}, s{saved}, 1",
                    f"s_cmp_lg_u32 s{saved}, 0",
                    f"s_cbranch_scc1 {label}",
                ],
                [
                    f"s_bitcmp1_b32 s4, {self.rng.randrange(2)}",
                    f"s_cbranch_scc{self.rng.randrange(2)} {label}",
                    *body,
                    f"{label}:",
                ],
                [
                    f"s_mov_b32 s{saved}, exec_lo",
                    f"s_and_b32 exec_lo, exec_lo, {self.rng.choice([0xFF, 0xFF00])}",
                    *body,
                    f"s_mov_b32 exec_lo, s{saved}",
                ],
            ]
        )

    def source(self):
        names = [f"k{index}" for index in range(KERNELS)]
        workgroup = "ttmp9" if self.arch.startswith("gfx12") else "s2"
        lines = [f'.amdgcn_target "amdgcn-amd-amdhsa--{self.arch}"', ".text"]
        for name in names:
            lines += [
                f".globl {name}",
                ".p2align 8",
                f".type {name},@function",
                f"{name}:",
                f"s_mov_b32 s4, {workgroup}",
                "s_load_dwordx2 s[2:3], s[0:1], 0",
                "v_lshlrev_b32 v1, 3, v0",
                "s_wait_kmcnt 0" if self.arch.startswith("gfx12") else "s_waitcnt lgkmcnt(0)",
                "v_mov_b32 v2, s2",
                "v_mov_b32 v3, s3",
                *self.block(0),
                *self.block(0),
                "s_endpgm",
            ]
        extra = ".amdhsa_wavefront_size32 1" if len(self.arch) == 7 else ".amdhsa_accum_offset 32"
        lines += [".rodata", *(".p2align 6" + DESCRIPTOR.format(name=name, extra=extra) for name in names)]
        lines += [
            ".amdgpu_metadata",
            "amdhsa.version: [1, 2]",
            "amdhsa.kernels:" + "".join(METADATA.format(name=name) for name in names),
            ".end_amdgpu_metadata\n",
        ]
        return "\n".join(lines)


def register_races(report):
    return {
        (finding["producer"]["line"], finding["consumer"]["line"])
        for finding in collect(report, "findings")
        if finding["kind"] in ("read-before-wait", "write-before-wait") and finding["severity"] == "ERROR"
    }


def masked_lines(lines):
    """The numbers of the lines that run with part of EXEC off."""
    masked, depth = set(), 0
    for number, text in enumerate(lines):
        depth += text.startswith("s_and_b32 exec_lo") - text.startswith("s_mov_b32 exec_lo")
        if depth > 0:
            masked.add(number)
    return masked


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"])
def test_the_static_pass_finds_every_register_race_that_replay_does(wavegate, tmp_path, arch):
    source = tmp_path / "generated.s"
    source.write_text(Generator(arch, seed=arch).source())
    replayed = wavegate.check(source, "--only=replay", "--grid=4", "--block=32")
    assert replayed["summary"]["replays"] == KERNELS and replayed["summary"]["inconclusive"] == 0
    races = register_races(replayed)
    assert len(races) > KERNELS

    # Each analysis reports only the first instruction to touch a load's register. The static pass may stop
    # at an earlier one than replay does, for one of two reasons.
    static = register_races(wavegate.check(source, "--only=static"))
    lines = ["", *source.read_text().splitlines()]
    masked = masked_lines(lines)

    def stops_earlier(load, other):
        # It does not know which lanes a constant mask leaves on, or it follows the younger load from there.
        return load in masked or other in masked or re.match(r"(global|flat)_load|ds_(read|bp)", lines[other])

    for load, use in races - static:
        assert any(stops_earlier(*pair) for pair in static if pair[0] == load), (load, use)
    assert len(races & static) > 0.97 * len(races)
