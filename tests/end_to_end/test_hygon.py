"""Hygon DCU code, which LLVM can neither assemble nor decode in full."""
import pytest

from sources import CLEAN, assemble, kernels_of, write

SOURCE = """.amdgcn_target "amdgcn-amd-amdhsa--gfx936"
.set vA, 9
.macro multiply a
  v_mmac_f32_16x16x16_f16 v[1:4], v[\\a:\\a+1], v[5:6]
.endm
  v_mov_b64_e32 v[5:6], s[2:3]
  buffer_load_dwordx4 v0, s[16:19], 0 offen lds
  matrix_load_32x32_b16 s[0:3] s25 lds
  s_waitcnt vmcnt(0)
  ds_read_m32x16_b16 v[vA:vA+3], v0 offset:0x80
  {}
  multiply vA+2
  s_endpgm
"""
LISTING = """
a.so-hipv4-amdgcn-amd-amdhsa--gfx938.out:\tfile format elf64-amdgpu

Disassembly of section .text:

0000000000002A00 <gemm>:
\tbuffer_load_dwordx4 v[7:8], s[4:7], s13 idxen offen slc lds// 000000002A00: E05F3000 0D010007
\ts_waitcnt lgkmcnt({0})                                       // 000000002A08: BF8CC{0}7F
\tv_mmac_f32_16x16x16_bf16 v[1:4], v[5:6], v[9:10], v[1:4]   // 000000002A0C: FFD40001 04061305
\tds_read_m32x16_b16 v[9:12], v0                             // 000000002A14: D9900000 09000000
\ts_cbranch_execnz 65530                                     // 000000002A1C: BF89FFFA
\ts_endpgm                                                   // 000000002A20: BF810000
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="k.s"):
        (tmp_path / name).write_text(text)
        return tmp_path / name
    return save


def test_source_with_symbols_and_macros_is_checked_and_repaired(wavegate, saved):
    source = saved(SOURCE.format(""))
    [finding] = kernels_of(wavegate.check(source, status=1))[0]["findings"]
    assert (finding["producer"]["line"], finding["consumer"]["line"]) == (10, 4)
    assert finding["resource"] == "v[11:12]"
    wavegate.run("fix", source, "--write", status=0)
    wavegate.check(source, status=0)


def test_the_matrix_instruction_reads_its_destination(wavegate, saved):
    source = saved(SOURCE.format("s_waitcnt lgkmcnt(0)\nglobal_load_dword v1, v[20:21], off"))
    assert [finding["kind"] for finding in kernels_of(wavegate.check(source, status=1))[0]["findings"]] == [
        "read-before-wait"]


@pytest.mark.parametrize("line", [
    "s_waitcnt vmcnt(0) lgkmcnt(16)",
    "v_mmac_f32_16x16x16_f16 v[1:4], undefined, v[5:6]",
    "v_mmac_f32_16x16x16_f16 v[1:4], v[5:6], undefined",
    "v_mmac_f32_16x16x16_f16 v[1:4], v[5:6], v[7:8], undefined lit",
    "v_mov_b64 v[1:2], undefined",
    "ds_read_m32x16_b16 v[20:23], undefined offset:16",
    "ds_read_m32x16_b16 v[20:23], v0 offset:undefined",
    "matrix_load_32x32_b16 s[0:3] undefined lds",
    "v_mmac_f32_16x16x16_f16 " + ", ".join(["v1"] * 70),
])
def test_a_line_with_a_mistake_is_a_gap(wavegate, saved, line):
    report = wavegate.check(saved(SOURCE.format("s_waitcnt lgkmcnt(0)\n" + line)), status=3)
    assert kernels_of(report)[0]["gaps"][0]["at"]["line"] == 12


@pytest.mark.parametrize("line", [
    "matrix_load_32x32_b16 s[0:3], s25, moffset:0, bps lds",
    "matrix_load_32x32_b16 s[0:3], s25, lds",
    "buffer_load_dwordx4 v0, s[16:19], 0, offen offset:16 lds",
])
def test_a_comma_may_stand_ahead_of_a_flag(wavegate, saved, line):
    wavegate.check(saved(SOURCE.format(line + "\ns_waitcnt vmcnt(0) lgkmcnt(0)")), status=0)


def test_an_unknown_instruction_is_named(wavegate, saved):
    report = wavegate.check(saved(SOURCE.format("s_waitcnt lgkmcnt(0)\nv_frobnicate_b32 v1, v2")), status=3)
    assert kernels_of(report)[0]["gaps"][0]["at"]["text"] == "v_frobnicate_b32 v1, v2"


def test_listing_is_followed_around_its_loop(wavegate, saved, tmp_path):
    [kernel] = kernels_of(wavegate.check(saved(LISTING.format(0), "gemm.ISA"), status=3))
    assert ([gap["cause"] for gap in kernel["gaps"]], kernel["findings"]) == (["lds-unchecked"], [])
    saved(LISTING.format(1), "gemm.ISA")
    [kernel] = kernels_of(wavegate.check(tmp_path, status=1))
    assert (kernel["name"], kernel["arch"]) == ("gemm", "gfx938")
    assert [(finding["producer"]["address"], finding["consumer"]["address"])
            for finding in kernel["findings"]] == [("0x2a14", "0x2a0c")]


def test_listing_can_be_inspected(wavegate, saved):
    listing = saved(LISTING.format(0), "gemm.ISA")
    report = wavegate.json("inspect", listing, "--expect", "matrix", "--expect", "direct-to-lds", status=0)
    assert kernels_of(report["report"])[0]["resources"]["vgprs"] == 13
    wavegate.run("inspect", listing, "--expect", "store-128", status=1)


def test_listing_without_encodings_and_machine_code_say_what_to_give(wavegate, saved, tmp_path):
    bare = "\n".join(line.split("//")[0] for line in LISTING.format(0).splitlines())
    assert "--show-instruction-encoding" in wavegate.refusal(saved(bare))
    code = bytearray(assemble(write(tmp_path / "a.s", {"k": CLEAN}), tmp_path / "a.co").read_bytes())
    code[48] = 0xf0  # The processor's number, in e_flags.
    (tmp_path / "a.co").write_bytes(code + b"amdgcn-amd-amdhsa--gfx936")
    assert "dccobjdump" in wavegate.refusal(tmp_path / "a.co")
