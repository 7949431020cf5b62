"""Replay of the GEMMs that Debian ships in hipBLASLt, hipSPARSELt and rocBLAS."""
import array
import ctypes
import shutil
import struct
import zlib

import msgpack
import pytest

from replays import collect, findings, outcomes, rows, shape_name, shape_options


def library(stem, layout, arch, folder="hipblaslt"):
    return f"{folder}/TensileLibrary_{stem}_Contraction_l_{layout}_Cijk_Dijk_{arch}.co"


F16 = library("HH_HH_HA_Bias_SAV_Type_HH_HPA", "Alik_Bjlk", "gfx90a")
SPLIT = library("BB_BB_UA_Type_BB_HPA", "Ailk_Bjlk", "gfx90a")
LARGE = library("HH_HH_HA_Bias_SAV_Type_HH_HPA", "Ailk_Bljk", "gfx90a")
GRADIENT = library("HH_HH_Bias_SAV_Type_HH_HPA", "Ailk_Bjlk", "gfx90a")
FILES = {
    "f16 with an epilogue": [F16],
    "split-K with a second kernel": [SPLIT],
    "f64": [library("DD_DD_UA_Type_DD", "Alik_Bljk", "gfx90a")],
    "int8": [library("I8I8_II8_HA_SAV_UA_Type_I8I_HPA", "Ailk_Bljk", "gfx90a")],
    "split-K in one launch": [LARGE, *(f"--solution={index}" for index in range(72724, 72731))],
    "gfx908": [library("SS_SS_HA_Bias_SAV_UA_Type_SS", "Ailk_Bjlk", "gfx908")],
    "int8 on RDNA": [library("I8I8_I8I8_HA_SAV_UA_Type_I8I8_HPA", "Ailk_Bjlk", "gfx1100")],
    "wave32 WMMA": [library("BB_SB_HA_Bias_SAV_UA_Type_BS_HPA", "Alik_Bljk", "gfx1100")],
    "a second output": [library("BB_BB_HA_Bias_Aux_SAV_UA_Type_BB_HPA", "Ailk_Bjlk", "gfx1100"),
                        "--solution=12"],
    "fp8 with vector scales": [library("F8F8_BF8_HA_Bias_SABV_SAV_UA_Type_F8B_HPA", "Alik_Bljk", "gfx1201")],
    "argument version 1": [library("DD_DD_UA_Type_DD", "Ailk_Bjlk", "gfx1201")],
    "complex, with pointer arrays": [library("Type_CC", "Ailk_Bljk", "gfx90a", "rocblas")],
    "conjugated": [library("Type_ZZ", "AlikC_BjlkC", "gfx90a", "rocblas")],
    "sparse A": [library("HH_HH_A_Bias_SAV_SPA_Type_HH_HPA", "Ailk_Bjlk", "gfx950", "hipsparselt")],
    "sparse int8 B": [library("I8I8_BI8_A_Bias_SAV_SPB_Type_I8B_HPA", "Alik_Bljk", "gfx942", "hipsparselt")],
}
SINGLE_KERNEL_SPLIT = library("BB_BB_A_Bias_SAV_SPB_Type_BB_HPA", "Alik_Bljk", "gfx950", "hipsparselt")


def copy_alone(path, folder, *suffixes):
    for suffix in (".co", *suffixes):
        shutil.copy(path.with_suffix(suffix), folder)
    return folder / path.name


def unpack(compressed):
    (size,) = struct.unpack_from("<I", compressed, 12)
    bundle = ctypes.create_string_buffer(size)
    frame = compressed[24:]
    assert ctypes.CDLL("libzstd.so.1").ZSTD_decompress(bundle, size, frame, len(frame)) == size
    return bundle.raw


@pytest.mark.parametrize("beta", [0, 3])
@pytest.mark.parametrize("name", FILES)
def test_fixed_shapes_validate(wavegate, corpus, name, beta):
    path, *options = FILES[name]
    shapes = shape_options("256x256x300", "67x37x301", "70x45x100x2", "64x64x0", "72x40x288")
    report = wavegate.check(corpus / path, *options, *shapes, "--beta", beta, "--only=replay")
    assert set(outcomes(report)) - {"SKIPPED"} == {"VALIDATED"}
    assert not any("on the host" in note for note in collect(report, "notes"))


@pytest.mark.parametrize("name", FILES)
def test_shapes_derived_from_the_tile_all_apply_and_validate(wavegate, corpus, name):
    path, *options = FILES[name]
    assert set(outcomes(wavegate.check(corpus / path, *options))) == {"VALIDATED"}


def test_derived_shapes_take_the_main_paths(wavegate, corpus):
    report = wavegate.check(corpus / F16, status=0)
    assert [shape_name(row["shape"]) for row in rows(report)][:6] == [
        "32x32x32", "32x32x64", "64x64x224", "64x32x113", "49x49x145x2", "49x17x17"]
    assert {"beta 0", "relu", "gelu"} <= {setting for row in rows(report) for setting in row["settings"]}
    coverage = report["files"][0]["kernels"][0]["coverage"]
    assert coverage["waits"] / 2 < coverage["waitsExecuted"] < coverage["waits"]


@pytest.mark.parametrize("analysis", ["static", "replay"])
def test_each_analysis_alone_misses_the_vmcnt_waits(wavegate, corpus, tmp_path, analysis):
    options = ["--only", analysis] + shape_options("256x256x300", "70x45x100x2") * (analysis == "replay")
    wavegate.check(corpus / F16, *options, status=0)

    bundle = unpack((corpus / F16).read_bytes())
    words = array.array("I", bundle[:len(bundle) // 4 * 4])
    for i, word in enumerate(words):
        if word >> 16 == 0xbf8c and word & 0xc00f != 0xc00f:  # s_waitcnt with a vmcnt
            words[i] = 0xbf800000  # s_nop 0
    path = copy_alone(corpus / F16, tmp_path, ".dat")
    path.write_bytes(words.tobytes() + bundle[len(words) * 4:])
    found = findings(wavegate.check(path, *options, status=1))
    assert any(finding["producer"]["text"].startswith("buffer_load") and
               finding["consumer"]["text"].startswith("ds_write") and "vmcnt" in finding["requiredWait"]
               for finding in found)


def test_pointer_arrays_keep_a_guarded_tail_within_its_matrix(wavegate, corpus):
    path = corpus / library("Type_DD", "Alik_Bjlk", "gfx90a", "rocblas")
    report = wavegate.check(path, "--solution=606610436", "--shape=193x145x73x2", "--only=replay", status=0)
    assert outcomes(report) == ["VALIDATED"]


def test_the_plan_gives_the_grid_and_the_arguments(wavegate, corpus):
    (row,) = rows(wavegate.check(corpus / F16, "--shape=256x256x300", "--plan", "--alpha=-1", status=0))
    (launch,) = row["plan"]["launches"]
    assert (launch["grid"], launch["block"], launch["ldsBytes"]) == ([64, 1, 1], [256, 1, 1], 12672)
    values = {argument.get("offset", 0): argument["value"] for argument in launch["arguments"]}
    assert [values[offset] for offset in (0, 4, 8, 12, 28, 32, 80, 84, 96, 120)] == [
        "1", "0x02200001", "0x1a010008", "64", "300", "D", "300", "76800", "-1", "4"]
    text = wavegate.run("check", corpus / F16, "--shape=32x32x32", "--plan", status=0).stdout
    assert "kernel info0" in text


@pytest.mark.parametrize("option", ["--alpha=0.3", "--alpha=0", "--beta=-0.5", "--split-k=3",
                                    "--activation=relu", "--activation=gelu", "--activation=silu",
                                    "--activation=clamp"])
def test_an_option_changes_the_run_and_validates(wavegate, corpus, option):
    usual, changed = (rows(wavegate.check(corpus / F16, "--shape=70x45x300", *more, status=0))[0]
                      for more in ([], [option]))
    assert changed["outcome"] == "VALIDATED"
    assert (changed["outputSha256"] == usual["outputSha256"]) == option.startswith("--split-k")
    assert changed["settings"][0].replace("K", "k").split()[-1] == option.split("=")[1]


def test_a_predicate_skips_a_shape_by_name(wavegate, corpus):
    options = ["--solution=72726", "--shape=67x37x301", "--only=replay"]
    (row,) = rows(wavegate.check(corpus / LARGE, *options, status=3))
    assert (row["outcome"], row["reason"]) == ("SKIPPED", "Free0SizeMultiple: M must be a multiple of 8")


def test_split_k_runs_the_shipped_conversion_kernel_or_says_that_it_did_not(wavegate, corpus, tmp_path):
    options = ["--shape=64x64x512", "--split-k=2", "--plan"]
    report = wavegate.check(corpus / SPLIT, *options, status=0)
    assert {row["plan"]["launches"][-1]["kernel"] for row in rows(report)} == {"Cijk_SB_PostGSU2_VW4"}
    report = wavegate.check(copy_alone(corpus / SPLIT, tmp_path, ".dat"), *options, status=0)
    assert set(outcomes(report)) == {"VALIDATED"}
    assert {"added up on the host" in note for note in collect(report, "notes")} == {True}


@pytest.mark.parametrize("split, alone", [(1, False), (2, False), (2, True)])
def test_a_bias_gradient_validates_and_takes_no_batch(wavegate, corpus, tmp_path, split, alone):
    path = copy_alone(corpus / GRADIENT, tmp_path, ".dat") if alone else corpus / GRADIENT
    report = wavegate.check(path, "--solution=68860", "--split-k", split, "--only=replay",
                            *shape_options("72x48x512", "72x48x512x2"), status=0)
    assert outcomes(report) == ["VALIDATED", "SKIPPED"]
    assert (int(rows(report)[0]["validation"]["elements"]) > 72 * 48) != alone


@pytest.mark.parametrize("name", [name for name, (_, *options) in FILES.items() if not options])
def test_a_kernel_without_its_dat_file_is_recognised(wavegate, corpus, tmp_path, name):
    report = wavegate.check(copy_alone(corpus / FILES[name][0], tmp_path), "--only=replay")
    assert set(outcomes(report)) == {"VALIDATED"}
    assert not any("solution" in row for row in rows(report))


def with_predicates(path, folder, **predicates):
    dat = msgpack.unpackb(path.with_suffix(".dat").read_bytes(), strict_map_key=False)
    for solution in dat["solutions"]:
        solution["problemPredicate"]["value"] += [{"type": name, "value": value}
                                                  for name, value in predicates.items()]
        solution["taskPredicate"] = {"type": "And", "value": [{"type": "LaunchLimits"}]}
        problem = solution["problemType"]
        problem["computeInputTypeA"] = problem["computeInputTypeB"] = problem.pop("computeInputType")
    copy = copy_alone(path, folder)
    copy.with_suffix(".dat").write_bytes(msgpack.packb(dat))
    return copy


def test_todays_predicates_change_nothing_while_they_are_off(wavegate, corpus, tmp_path):
    path = with_predicates(corpus / F16, tmp_path, MXBlockA=0, MXBlockB=0, UseGateResidual=False,
                           GateResidualDataTypeWhiteList=[], FusedGemmA2A=False)
    assert rows(wavegate.check(path, status=0))[:6] == rows(wavegate.check(corpus / F16, status=0))[:6]


def test_an_unknown_predicate_counts_as_true_only_if_it_is_assumed(wavegate, corpus, tmp_path):
    path = with_predicates(corpus / F16, tmp_path, FullMoon=True)
    for options in [], ["--shape=32x32x32"], ["--assume=NewMoon"]:
        (gap,) = collect(wavegate.check(path, *options, status=3), "gaps")
        assert "its predicate FullMoon is not known" in gap["reason"]
    report = wavegate.check(path, "--assume=NewMoon,FullMoon", status=0)
    assert set(outcomes(report)) == {"VALIDATED"}
    assert "assumed to hold for every launch: FullMoon" in collect(report, "notes")


def test_the_dat_file_of_another_code_object_is_refused(wavegate, corpus, tmp_path):
    path = copy_alone(corpus / F16, tmp_path)
    shutil.copy((corpus / SPLIT).with_suffix(".dat"), path.with_suffix(".dat"))
    assert "describes another code object" in wavegate.refusal(path)


def test_a_stream_k_kernels_main_loop_runs_at_a_given_shape(wavegate, root):
    report = wavegate.check(root / "tests/tensile/three-loops.s", "--shape=256x256x4096", "--only=replay")
    assert len([finding for finding in findings(report) if "producer" in finding]) == 48


def test_a_split_factor_that_is_worked_out_twice_is_one_value(wavegate, corpus):
    report = wavegate.check(corpus / SINGLE_KERNEL_SPLIT, "--kernel=*GSUAMBSK*", "--only=static", status=0)
    assert report["summary"]["kernels"] == 2


def test_an_error_that_needs_an_empty_sum_says_so(wavegate, corpus):
    path = corpus / library("Type_DD", "Ailk_Bjlk", "CU104_gfx90a", "rocblas")
    report = wavegate.check(path, "--kernel=Cijk_Ailk_Bjlk_DB_MT128x128x16_*_ASEM1_*_PLR5_*_WGM4",
                            "--only=static", status=1)
    conditions = [{finding["condition"].split(" (")[0] for finding in kernel["findings"]
                   if finding["severity"] == "ERROR"} for kernel in report["files"][0]["kernels"]]
    # In one of the 22 the search proves no condition, and so states none.
    assert conditions.count({"K = 0"}) >= 21 and set().union(*conditions) <= {"K = 0", ""}


def test_bad_siblings_and_solutions_are_refused(wavegate, corpus, tmp_path):
    assert "lists 73704 to 73704" in wavegate.refusal(corpus / F16, "--solution=5")
    assert "--max-buffer-bytes" in wavegate.refusal(corpus / F16, "--shape=60000x60000x32")
    path = copy_alone(corpus / F16, tmp_path)
    assert "--solution needs the .dat file" in wavegate.refusal(path, "--solution=73704")
    path.with_suffix(".dat").write_bytes((corpus / F16).with_suffix(".dat").read_bytes()[:900])
    assert "is not a Tensile library" in wavegate.refusal(path)


def test_a_dat_named_beside_its_code_object_is_not_an_input(wavegate, corpus):
    code = min((corpus / "hipblaslt").glob("TensileLibrary_*_gfx908.co"))
    report = wavegate.check(code.with_suffix(".dat"), code, "--only=static", status=0)
    assert [file["name"] for file in report["files"]] == [str(code)]
    assert "give the .co file" in wavegate.refusal(code.with_suffix(".dat"))


def test_a_dat_file_may_be_deflated_or_named_in_capitals(wavegate, corpus, tmp_path):
    dat = (corpus / F16).with_suffix(".dat").read_bytes()
    options = ["--solution=73704", "--shape=32x32x32"]
    expected = rows(wavegate.check(corpus / F16, *options, status=0))
    path = copy_alone(corpus / F16, tmp_path)
    for suffix, contents in (".DAT", dat), (".dat.zlib", zlib.compress(dat + bytes(1 << 20))):
        path.with_suffix(suffix).write_bytes(contents)
        assert rows(wavegate.check(path, *options, status=0)) == expected
    assert "--max-unpacked-bytes" in wavegate.refusal(path, *options, "--max-unpacked-bytes=1MiB")
    for contents, cause in [(zlib.compress(dat)[:-9], "not zlib data"), (b"", "not zlib data"),
                            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull")]:
        path.with_suffix(".dat.zlib").write_bytes(contents)
        assert cause in wavegate.refusal(path)


def test_solutions_are_found_in_a_folder_and_a_missing_one_is_refused(wavegate, corpus, tmp_path):
    for name in F16, SPLIT, GRADIENT, FILES["f64"][0]:
        copy_alone(corpus / name, tmp_path, ".dat")
    (tmp_path / "unrelated.s").write_text("v_bogus v0")
    options = [tmp_path, "--shape=72x48x64", "--solution=73704"]
    report = wavegate.check(*options, "--solution=68860", status=0)
    assert sorted(row["solution"] for row in rows(report)) == [68860, 73704]
    assert "no file has solution 5; give" in wavegate.refusal(*options, "--solution=5", "--only=static")
    *reasons, count = wavegate.refusal(tmp_path, "--solution=5").splitlines()
    assert len(reasons) == 2 and "indices differ between builds" in reasons[0] and "the 4 files" in count
