"""Files as people save and type them give the result of the clean form, or a message that says what to do."""
import re
import shutil
import subprocess

import pytest

from replays import rows, shape_name
from sources import CLEAN, HAZARD, assemble, kernels_of, write

BOM = b"\xef\xbb\xbf"
SAVED = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "byte order mark": lambda text: BOM + text,
    "both, and no final newline": lambda text: BOM + text.rstrip().replace(b"\n", b"\r\n"),
    "pasted from a web page": lambda text: re.sub(rb"(?<=[a-z:]) (?=[a-z'])", "\u00a0".encode(), text),
    "trailing blanks": lambda text: text.replace(b"\n", b" \t\n"),
}
COMMENTS = {
    "UTF-8": "; größer × 2, 等待 LDS".encode(),
    "Latin-1": "// größer".encode("latin-1"),
    "GBK": "/* 等待 */".encode("gbk"),
    "like a directive": b"# if this fails, include the wait",
}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1234\n"
VERSION_2 = """.hsa_code_object_version 2,1
.hsa_code_object_isa
.text
.amdgpu_hsa_kernel k
k:
.amd_kernel_code_t
  enable_sgpr_kernarg_segment_ptr = 1
.end_amd_kernel_code_t
"""


def run(*command, cwd=None):
    return subprocess.check_output(list(map(str, command)), cwd=cwd)


@pytest.fixture
def example(root):
    return root / "examples" / "late-wait"


@pytest.mark.parametrize("form", SAVED)
def test_every_text_file_may_be_saved_as_people_save_it(wavegate, example, tmp_path, form):
    texts = {name: (example / name).read_bytes() for name in ("before.s", "launch.yaml")}
    texts["shapes.csv"] = b"M,N,K\n64,64,96\n"
    texts["accepted.yaml"] = b"version: 1\nsuppressions:\n  - kernel: '*'\n    reason: Known.\n"

    def check(save):
        for name, text in texts.items():
            (tmp_path / name).write_bytes(save(text))
        return kernels_of(wavegate.check("before.s", "--launch=launch.yaml", "--shapes=shapes.csv",
                                         "--suppressions=accepted.yaml", cwd=tmp_path, status=0))

    clean = check(bytes)
    assert len(clean[0]["findings"]) == 4 and check(SAVED[form]) == clean


@pytest.mark.parametrize("form", SAVED)
def test_so_may_a_listing_and_an_included_file(wavegate, tmp_path, form):
    binary = assemble(write(tmp_path / "a.s", {"k": HAZARD}), tmp_path / "a.co")
    listing = run("llvm-objdump-22", "-d", binary)
    including = write(tmp_path / "b.s", {"k": '.include "part"'})
    for text, checked in (listing, tmp_path / "part"), (HAZARD.encode(), including):
        reports = []
        for save in bytes, SAVED[form]:
            (tmp_path / "part").write_bytes(save(text))
            reports.append(kernels_of(wavegate.check(checked, "--arch=gfx942", status=1)))
        assert reports[0] == reports[1]


@pytest.mark.parametrize("comment", COMMENTS)
def test_comments_change_nothing_and_survive_a_fix(wavegate, tmp_path, comment):
    source = write(tmp_path / "a.s", {"k": "\n" + HAZARD})
    clean = kernels_of(wavegate.check(source, status=1))
    source.write_bytes(source.read_bytes().replace(b":\n\n", b":\n" + COMMENTS[comment] + b"\n"))
    assert kernels_of(wavegate.check(source, status=1)) == clean
    wavegate.run("fix", "--write", source, status=0)
    assert COMMENTS[comment] in source.read_bytes()


def test_names_may_have_spaces_accents_and_capitals(wavegate, example, tmp_path):
    folder = tmp_path / "Meine Kernels (größer)"
    source = write(folder / "new kernel.S", {"k": '.include "my part.INC"'})
    (folder / "my part.INC").write_text(HAZARD)
    assemble(write(tmp_path / "a.s", {"k": HAZARD}), folder / "built kernel.HSACO")
    write(folder / "other.ASM", {"k": HAZARD})
    assert wavegate.check(folder, status=1)["summary"]["errors"] == 3
    assert f"\n{folder}/other.ASM:" in wavegate.run("check", f"{folder}/", "--arch=GFX942", status=1).stdout
    wavegate.run("fix", "--write", source, status=0)

    (folder / "my launch.YML").write_bytes((example / "launch.yaml").read_bytes())
    (folder / "my shapes.CSV").write_text("64,64,32\n")
    report = wavegate.check(example / "after.s", "--launch", folder / "my launch.YML", "--shapes",
                            folder / "my shapes.CSV", status=0)
    assert report["summary"]["validated"] == 1


@pytest.mark.parametrize("text", [
    "70x45x100x2", "70×45×100×2", "70,45,100,2", "- Exact: [70, 45, 2, 100]",
    "hipblaslt-bench -m 70 -n 45 -k 100 --batch_count 2 --transA T --solution_index 7",
])
def test_a_shape_is_the_same_as_an_option_in_a_list_and_in_a_launch_file(wavegate, example, tmp_path, text):
    (tmp_path / "shapes").write_text(text, encoding="utf-8")
    launch = tmp_path / "launch.yaml"
    launch.write_text((example / "launch.yaml").read_text() + f'shapes: ["{text}"]\n', encoding="utf-8")
    for options in (("--launch=launch.yaml", f"--shape={text}"),
                    ("--launch=launch.yaml", f"--shapes={tmp_path}/shapes"), ("--launch", launch)):
        (row,) = rows(wavegate.check("after.s", *options, cwd=example, status=0))
        assert (shape_name(row["shape"]), row["outcome"]) == ("70x45x100x2", "VALIDATED")


@pytest.mark.parametrize("flag, text", [
    ("--launch", "version: 1\nlaunches:\n  - gird: 1\n"),
    ("--suppressions", "version: 1\nsuppressions:\n  - gird: 1\n"),
])
def test_an_unknown_key_is_refused_with_its_line_and_the_known_ones(wavegate, tmp_path, flag, text):
    (tmp_path / "settings.yaml").write_text(text)
    message = wavegate.refusal(write(tmp_path / "a.s", {"k": CLEAN}), flag, tmp_path / "settings.yaml")
    assert re.search("settings.yaml:3: unknown key .gird.*the keys are .*kernel", message)


@pytest.mark.parametrize("flag", ["--launch", "--shapes", "--suppressions"])
@pytest.mark.parametrize("contents, advice", [
    (LFS, "git lfs pull"), ("M,N,K\n".encode("utf-16"), "UTF-8"), (b"PK\x03\x04\x14\0", "workbook as CSV"),
], ids=["LFS", "UTF-16", "workbook"])
def test_settings_that_are_not_text_are_refused(wavegate, tmp_path, flag, contents, advice):
    (tmp_path / "settings").write_bytes(contents)
    assert advice in wavegate.refusal(write(tmp_path / "a.s", {"k": CLEAN}), flag, tmp_path / "settings")


def test_a_pointer_in_place_of_an_included_file_is_named(wavegate, tmp_path):
    (tmp_path / "part.inc").write_bytes(LFS)
    assert "git-lfs" in wavegate.refusal(write(tmp_path / "a.s", {"k": '.include "part.inc"'}))


@pytest.mark.parametrize("offset, value, kind", [
    (18, 190, "NVIDIA CUDA binary"),  # e_machine
    (8, 0, "code object version 2.*-mcode-object-version"),  # EI_ABIVERSION
    (48, 0x2a, "gfx803.*build it for"),  # e_flags
])
def test_other_elf_files_are_named(wavegate, tmp_path, offset, value, kind):
    binary = assemble(write(tmp_path / "a.s", {"k": CLEAN}), tmp_path / "a.co")
    header = bytearray(binary.read_bytes())
    header[offset] = value
    binary.write_bytes(header)
    assert re.search(kind, wavegate.refusal(binary))


def test_nvidia_code_is_named_in_each_of_its_forms(wavegate, tmp_path):
    (tmp_path / "k.c").write_text('__attribute__((section(".nv_fatbin"))) char code[] = "x";')
    run("clang-22", "-c", "k.c", "-o", "host.o", cwd=tmp_path)
    run("clang-22", "--target=nvptx64", "-march=sm_50", "-nogpulib", "-S", "-xc", "/dev/null", "-o", "k.ptx",
        cwd=tmp_path)
    (tmp_path / "k.fatbin").write_bytes(b"\x50\xed\x55\xba\x01\0\x10\0")
    for name in "host.o", "k.ptx", "k.fatbin":
        assert "NVIDIA" in wavegate.refusal(tmp_path / name)


@pytest.mark.parametrize("options", [[], ["--arch=gfx906"]])
def test_a_version_2_source_is_told_how_to_get_a_verdict(wavegate, tmp_path, options):
    source = tmp_path / "a.s"
    source.write_text(VERSION_2 + HAZARD)
    assert re.search("version 2.*delete", wavegate.refusal(source, *options))
    source.write_text(".text\nk:\n" + HAZARD)
    wavegate.check(source, "--arch=gfx906", status=1)


def test_a_source_for_the_preprocessor_is_not_misread(wavegate, tmp_path):
    body = "ds_read_b32 v1, v0\n#ifdef SAFE\ns_waitcnt lgkmcnt(0)\n#endif\nv_mov_b32 v2, v1"
    source = write(tmp_path / "a.S", {"k": body})
    command = re.search("C preprocessor.*'(.*) FILE'", wavegate.refusal(source))[1]
    if not shutil.which("cpp"):  # The conda route does not install GCC.
        command = command.replace("cpp", "clang-22 -E", 1)
    for status, options in enumerate([["-DSAFE"], []]):
        (tmp_path / "b.s").write_bytes(run(*command.split(), *options, source))
        wavegate.check(tmp_path / "b.s", status=status)


@pytest.mark.parametrize("use", [".rept COUNT\ns_nop 0\n.endr", ".set n, COUNT\n.if n > 1\n.endif",
                                 "s_mov_b32 s0, COUNT", "v_mov_b32 v[COUNT], 0"])
def test_a_symbol_that_the_build_script_defines_is_named(wavegate, tmp_path, use):
    source = write(tmp_path / "a.s", {"k": use})
    assert re.search("nothing defines (the operand )?COUNT[ ;].*--defsym", wavegate.refusal(source))
    wavegate.check(source, "--defsym", "COUNT=2", status=0)


@pytest.mark.parametrize("options", [[], ["--arch=gfx942"]])
def test_a_source_with_no_target_is_told_which_ones_take_it(wavegate, tmp_path, options):
    (tmp_path / "a.s").write_text("v_mac_f32 v0, v1, v2\ns_endpgm\n")
    assert wavegate.refusal(tmp_path / "a.s", *options).endswith("for gfx900, gfx906, gfx908, gfx90a\n")


@pytest.mark.parametrize("old", ["global_load_dword v0, v[2:3], s[4:5]",
                                 "global_store_dword\tv[2:3], v0, s[4:5]"])
def test_an_old_form_of_global_address_is_told_the_new_one(wavegate, tmp_path, old):
    assert "name the pair's first" in wavegate.refusal(write(tmp_path / "a.s", {"k": old}))
    wavegate.check(write(tmp_path / "a.s", {"k": old.replace("v[2:3]", "v2")}), status=0)


@pytest.mark.parametrize("arch, machine", [("gfx940", 0x40), ("gfx941", 0x4b)])
def test_processors_that_llvm_has_dropped_are_checked_as_gfx942(wavegate, tmp_path, arch, machine):
    binary = assemble(write(tmp_path / "a.s", {"k": HAZARD}), tmp_path / "a.co")
    header = bytearray(binary.read_bytes())
    header[48] = machine
    binary.write_bytes(header)
    for path in binary, write(tmp_path / "a.s", {"k": HAZARD}, arch):
        (kernel,) = kernels_of(wavegate.check(path, "--grid=1", "--block=64", status=1))
        assert (kernel["arch"], kernel["findings"][0]["foundBy"]) == (arch, ["STATIC", "REPLAY"])


@pytest.mark.parametrize("spelled, arch", [("gfx908+xnack+sram-ecc", "gfx908:sramecc+:xnack+"),
                                           ("gfx90a-xnack-", "gfx90a:xnack-"), ("GFX942", "gfx942")])
def test_a_target_may_be_spelled_as_old_sources_and_file_names_do(wavegate, tmp_path, spelled, arch):
    (tmp_path / "a.s").write_text(f'.amdgcn_target "amdgcn-amd-amdhsa--{spelled.lower()}"\n' + CLEAN)
    (tmp_path / "b.s").write_text(CLEAN)
    report = wavegate.check(tmp_path / "a.s", tmp_path / "b.s", "--arch", spelled, status=0)
    assert [kernel["arch"] for kernel in kernels_of(report)] == [arch, arch]


def test_a_launch_file_is_told_how_to_write_a_shape(wavegate, example, tmp_path):
    launch = tmp_path / "launch.yaml"
    launch.write_text((example / "launch.yaml").read_text() + "shapes: [[70, 45, 2, 100]]\n")
    assert "as MxNxK or MxNxKxBATCH" in wavegate.refusal(example / "after.s", "--launch", launch)
