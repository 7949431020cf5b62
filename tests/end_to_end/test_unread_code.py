"""Code that is kept apart from its library, and GPU code that cannot be read, which is never clean."""
import gzip

import pytest

from packages import kpack, split_library
from replays import collect
from sources import CLEAN, HAZARD, assemble, kernels_of, verdicts, write


@pytest.fixture
def code(tmp_path_factory):
    def build(name, body, arch="gfx942"):
        folder = tmp_path_factory.mktemp("code")
        return assemble(write(folder / "k.s", {name: body}, arch), folder / "k.co").read_bytes()
    return build


@pytest.fixture
def tree(tmp_path, code):
    """An installation with one split library, whose archives hold another library's code too."""
    for arch, body in ("gfx90a", CLEAN), ("gfx942", HAZARD):
        kpack(tmp_path / ".kpack" / f"a_library_with_a_long_name_{arch}.kpack",
              {("lib/libone.so#0", arch): code("first", CLEAN, arch),
               ("lib/libone.so#1", arch): code("second", body, arch),
               ("lib/libtwo.so#0", arch): code("other", CLEAN, arch)})
    split_library(tmp_path / "lib" / "libone.so", {
        "kpack_search_paths": ["../.kpack/a_library_with_a_long_name_@GFXARCH@.kpack", "x.kpack"],
        "kernel_name": "lib/libone.so"})
    return tmp_path


@pytest.mark.parametrize("packed", [False, True])
def test_an_archive_gives_every_code_object(wavegate, tmp_path, code, packed):
    members = {("a#0", "gfx90a"): code("good", CLEAN, "gfx90a"), ("b#0", "gfx942"): code("bad", HAZARD)}
    archive = kpack(tmp_path / "a.kpack", members, packed)
    assert verdicts(wavegate.check(archive, status=1)) == {"good": "CLEAN", "bad": "HAZARD"}
    assert verdicts(wavegate.check(archive, "--arch=gfx90a", status=0)) == {"good": "CLEAN"}


def test_a_split_library_is_checked_from_its_archives(wavegate, tree):
    report = wavegate.check(tree / "lib", status=1)
    assert [(kernel["name"], kernel["arch"]) for kernel in kernels_of(report)] == [
        ("first", "gfx90a"), ("second", "gfx90a"), ("first", "gfx942"), ("second", "gfx942")]


def test_a_folder_with_a_library_and_its_archives_has_each_kernel_once(wavegate, tree):
    assert len(kernels_of(wavegate.check(tree, status=1))) == 6


@pytest.mark.parametrize("reference, cause", [
    ({"kpack_search_paths": ["../lost_@GFXARCH@.kpack"], "kernel_name": "x"}, "lost_@GFXARCH@.kpack"),
    ({"kpack_search_paths": ["../.kpack/*.kpack"], "kernel_name": "lib/libnew.so"}, "no code for lib/libnew"),
    (None, "has been taken out")])
def test_a_split_library_without_its_code_is_refused(wavegate, tree, reference, cause):
    split_library(tree / "lib" / "libnew.so", reference)
    assert cause in wavegate.refusal(tree, "--arch=gfx90a")


@pytest.mark.parametrize("edit, cause", [
    (lambda table: table.update(zstd_size=1 << 40), "cut short"),
    (lambda table: table.update(compression_scheme="lzma"), "compression"),
    (lambda table: table.update(toc={}), "does not list"),
    (lambda table: table["toc"]["a"]["gfx942"].update(ordinal=1), "does not hold"),
    (lambda table: table["toc"]["a"]["gfx942"].update(original_size=9), "does not unpack"),
    (lambda table: table["toc"]["a"]["gfx942"].update(original_size=1 << 50), "--max-unpacked-bytes")])
def test_a_damaged_archive_is_refused(wavegate, tmp_path, code, edit, cause):
    archive = kpack(tmp_path / "a.kpack", {("a", "gfx942"): code("k", CLEAN)}, edit=edit)
    assert cause in wavegate.refusal(archive)


def test_code_for_an_unsupported_target_is_inconclusive_unless_it_is_left_out(wavegate, tmp_path, code):
    old = bytearray(code("old", CLEAN))
    old[48] = 0x2a  # e_flags: gfx803
    archive = kpack(tmp_path / "a.kpack", {("a", "gfx942"): code("k", CLEAN), ("a", "gfx803"): bytes(old)})
    report = wavegate.check(archive, status=3)
    assert verdicts(report) == {"k": "CLEAN", "the code for gfx803": "INCONCLUSIVE"}
    assert "--arch" in collect(report, "gaps")[0]["reason"]
    wavegate.check(archive, "--arch=gfx942", status=0)


@pytest.mark.parametrize("name, cause", [("lost.co", "leads to no file"), ("k.hsaco.gz", "unpack it"),
                                         ("libk.a", "ar archive")])
def test_a_folder_is_not_clean_beside_code_that_cannot_be_read(wavegate, tmp_path, code, name, cause):
    (tmp_path / "good.co").write_bytes(code("k", CLEAN))
    (tmp_path / "libplain.so").symlink_to("nowhere")
    (tmp_path / "libplain.a").write_bytes(b"!<arch>\n")
    wavegate.check(tmp_path, status=0)
    if name == "lost.co":
        (tmp_path / name).symlink_to("nowhere")
    else:
        contents = b"!<arch>\n\0.hip_fatbin\0" if name == "libk.a" else gzip.compress(b"k")
        (tmp_path / name).write_bytes(contents)
    assert cause in wavegate.refusal(tmp_path)
