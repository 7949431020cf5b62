"""A kernel whose result is known is not checked again, and the report is the same as if it had been."""
import subprocess

import pytest
from kernels import CLEAN, LAUNCH, library
from sources import CLEAN as SOUND
from sources import HAZARD as UNSOUND
from sources import kernels_of, write

TENSILE = "TensileLibrary_BB_BB_UA_Type_BB_HPA_Contraction_l_Ailk_Bjlk_Cijk_Dijk_gfx90a.co"


@pytest.fixture
def checked(server, wavegate):
    """Submits, requires the local report, and returns how many kernels were checked afresh."""

    def submit(*args, only_submit=(), **environment):
        assert server.cli_json("submit", *args, *only_submit, status=None, **environment) == wavegate.check(
            *args
        )
        progress = server.get("/v1/jobs?page_size=1")["jobs"][0]["progress"]
        return progress["kernels"] - progress["kernelsCached"]

    return submit


def link(source):
    binary = source.with_suffix(".co")
    subprocess.run(
        ["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", source, "-o", binary], check=True
    )
    return binary


@pytest.mark.parametrize("prepare", [link, lambda source: source], ids=["binary", "source"])
def test_one_changed_kernel_is_all_that_runs(server, checked, tmp_path, prepare):
    bodies = [f"s_mov_b32 s4, {i}\n" + (UNSOUND if i % 5 == 0 else SOUND) for i in range(100)]
    source = tmp_path / "library.s"
    assert checked(prepare(library(source, bodies))) == 100
    assert checked(prepare(source)) == 0
    # Longer too, so that every later finding has another address and line.
    bodies[3] = "s_nop 0\n" * 200 + UNSOUND
    assert checked(prepare(library(source, bodies))) == 1
    assert server.metric("wavegate_cache_hits_total") == 199


def test_one_changed_kernel_of_a_shipped_library(checked, corpus, wavegate, tmp_path):
    shipped = next(corpus.rglob(TENSILE))
    for sibling in (shipped.with_suffix(".dat"), shipped.with_name("Kernels.so-000-gfx90a.hsaco")):
        (tmp_path / sibling.name).symlink_to(sibling)
    unpacked = tmp_path / shipped.name
    bundler = ["clang-offload-bundler-22", "--type=o", f"--input={shipped}"]
    [target] = [
        name for name in subprocess.check_output([*bundler, "--list"], text=True).split() if "gfx" in name
    ]
    subprocess.run([*bundler, "--unbundle", f"--targets={target}", f"--output={unpacked}"], check=True)
    args = (unpacked, "--shape", "64x64x64")
    assert checked(*args) == 4

    wait_for_lds, nop = bytes.fromhex("7fc08cbf"), bytes.fromhex("000080bf")
    unpacked.write_bytes(unpacked.read_bytes().replace(wait_for_lds, nop, 1))
    assert checked(*args) == 1


def test_whatever_decides_a_result_is_in_its_key(server, checked, tmp_path):
    source, launch = tmp_path / "k.s", tmp_path / "launch.yaml"
    source.write_text(CLEAN.read_text())
    launch.write_text(LAUNCH.read_text())
    args = (source, "--launch", launch, "--shape", "32x32x64")
    assert [checked(*args), checked(*args)] == [1, 0]
    assert checked(*args, "--kernel", "gemm") == 0
    assert checked(*args, "--seed", 1) == checked(*args, "--shape", "32x32x96") == 1
    assert checked(*args, only_submit=["--no-cache"]) == 1
    assert checked(*args, WAVEGATE_TOKEN=server.new_token("stranger", "SUBMIT")) == 1
    launch.write_text(LAUNCH.read_text().replace("multiply: bf16", "multiply: f32"))
    assert checked(*args) == 1
    source.write_text(
        source.read_text().replace(".end_amdhsa_kernel", ".amdhsa_ieee_mode 0\n.end_amdhsa_kernel")
    )
    assert checked(*args) == 1


def test_a_kernel_that_reaches_outside_itself_depends_on_its_file(checked, tmp_path):
    def source(callee):
        call = (
            "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, f@rel32@lo+4\ns_addc_u32 s5, s5, f@rel32@hi+12\n"
            "s_swappc_b64 s[6:7], s[4:5]\n"
        )
        path = write(tmp_path / "k.s", {"caller": call, "other": SOUND})
        path.write_text(
            path.read_text() + f".text\n.type f,@function\nf:\n{callee}s_setpc_b64 s[6:7]\n.size f, .-f\n"
        )
        return path

    assert checked(source(SOUND)) == 2
    assert checked(source(SOUND)) == 0
    assert checked(source(UNSOUND)) == 1


def test_a_kernel_that_was_cut_short_is_not_kept(server, tmp_path):
    source = library(tmp_path / "k.s", [UNSOUND * 200])
    for _ in range(2):
        report = server.cli_json("submit", source, "--max-kernel-report-bytes", 4000, status=3)
        assert "--max-kernel-report-bytes" in kernels_of(report)[0]["gaps"][0]["reason"]
    assert server.metric("wavegate_cache_hits_total") == 0
