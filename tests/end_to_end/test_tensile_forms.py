"""Forms of today's TensileLite for which no library can be had, each as a small kernel of our own."""
import json
import re
import subprocess

import pytest

from replays import collect, findings, outcomes, rows

HEADER = ["Gemm info", "kernel info0", "kernel info1", "numWG", "SizesFree0", "SizesFree1", "SizesFree2",
          "SizesSum0"]
POINTERS = {"A", "B", "C", "D", "MXSA", "MXSB", "MetaData", "AddressWS", "AddressFlags", "gate"}
STREAM_K = ["AddressFlags", "ItersPerTile", "MagicNumberItersPerTile", "MagicShiftItersPerTile",
            "SKItersPerWG", "skGrid", "skTiles"]
QUEUES = ["AddressFlags", "ItersPerTile", "TotalItems", "SKTiles", "SKSplit", "SKItersPerWI", "SKGrid"]
# Bits of exponent and mantissa.
SMALL_TYPES = {"F4": (2, 1), "F6": (2, 3), "B6": (3, 2), "F8": (4, 3)}


def strides(*matrices):
    return [f"stride{matrix}{axis}" for matrix in matrices for axis in (0, 1)]


def signature(operands=("A", "B"), middle=(), beta="beta", last=()):
    """The arguments in the order of version 3."""
    workspace = ["AddressWS"] * ("AddressFlags" in middle)
    return [*HEADER, *operands, *strides(*operands), *middle, "alpha", beta, *workspace, "D", "C",
            *strides("D", "C"), *last, *(f"batchOffset{matrix}" for matrix in "DCAB")]


def c_type(name):
    if name in POINTERS:
        return "global uchar*"
    return "float" if name in ("alpha", "beta") else "ulong" if name.startswith("batchOffset") else "uint"


def assemble(source, output, config, defines=(), arguments=None):
    """Compiles `source`, and gives it the metadata that TensileLite would."""
    text = subprocess.run(["clang-22", "-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", "-w",
                           "-mcpu=gfx950", "-nogpulib", "-O2", "-S", "-o-", *defines, source],
                          check=True, capture_output=True, encoding="utf-8").stdout
    if arguments:
        text = re.sub(r"\.args:\n.*?(?=    \.group_segment)", f".args: {json.dumps(arguments)}\n", text,
                      flags=re.S)
    described = f"custom.config: {json.dumps(config)}\namdhsa.kernels:"
    output.write_text(text.replace("amdhsa.kernels:", described))
    return output


@pytest.fixture
def gemm(root, tmp_path):
    def build(*macros, names=None, types="SSS", parts="", depth=8, **config):
        arguments, offset = [], 0
        for name in names or signature():
            size = 4 if c_type(name) in ("uint", "float") else 8
            kind = "global_buffer" if name in POINTERS else "by_value"
            arguments.append({".name": name, ".offset": offset, ".size": size, ".value_kind": kind})
            offset += size
        members = "".join(f"{c_type(each['.name'])} {each['.name'].replace(' ', '')};" for each in arguments)
        (tmp_path / "arguments.h").write_text(f"struct __attribute__((packed)) Arguments {{ {members} }};")
        name = f"Cijk_Alik_Bljk_{types}_BH_MT8x8x{depth}_ASEM1{parts}"
        defines = [f"-D{macro}" for macro in (*macros, f"NAME={name}", f"DEPTH={depth}")]
        return assemble(root / "tests/tensile/forms.cl", tmp_path / "gemm.s",
                        {"InternalSupportParams": {"KernArgsVersion": 3}, **config},
                        ["-include", tmp_path / "arguments.h", *defines], arguments)
    return build


def validated(wavegate, *arguments):
    """The settings of each replay, all of which must validate."""
    report = wavegate.check(*arguments, "--only=replay")
    assert findings(report) == [] and collect(report, "gaps") == []
    assert set(outcomes(report)) == {"VALIDATED"}
    return [", ".join(row.get("settings", [])) for row in rows(report)]


def mx_gemm(gemm, letter, layout, **config):
    exponent, mantissa = SMALL_TYPES[letter]
    return gemm(f"MX={layout}", f"EXPONENT_BITS={exponent}", f"MANTISSA_BITS={mantissa}", depth=64,
                names=signature(("A", "MXSA", "B", "MXSB")), types=f"{letter}SS_MXAE8B32_MXBE8B32", **config)


def test_a_kernel_with_no_beta(wavegate, gemm):
    validated(wavegate, gemm("NO_BETA", names=signature(beta="betapad")))


def test_a_gate(wavegate, gemm):
    names = signature(last=["gate", "gateType", "strideG0", "strideG1"])
    validated(wavegate, gemm("GATE", names=names))
    assert "MISMATCHED" in outcomes(wavegate.check(gemm(names=names), status=1))


def test_stochastic_rounding(wavegate, gemm):
    validated(wavegate, gemm("STOCHASTIC", "NO_BETA", "EXPONENT_BITS=4", "MANTISSA_BITS=3", types="F8F8S_SR",
                             names=signature(beta="betapad") + ["RNDSeed", "ESMRuntimeSupported"]))


def test_an_automatic_mapping(wavegate, gemm):
    validated(wavegate, gemm("AUTOMATIC_MAPPING", parts="_WGM0_WGMXCCn1"), "--shape=40x40x16")


def test_a_swizzled_operand(wavegate, gemm):
    validated(wavegate, gemm("SWIZZLED", parts="_STA"))


@pytest.mark.parametrize("layout", [0, 1])
def test_either_layout_of_a_sparse_matrixs_positions(wavegate, gemm, layout):
    names = signature(middle=[*strides("Metadata"), "MetaData"])
    validated(wavegate, gemm(f"SPARSE={layout}", names=names, parts=f"_SPAML{layout}"))


@pytest.mark.parametrize("letter, layout, name", [("F4", 1, "HostPreSwizzle"), ("F6", 0, "NoSwizzle"),
                                                  ("B6", 2, "InMemorySwizzle"), ("F8", 1, "HostPreSwizzle")])
def test_mx_scales(wavegate, gemm, letter, layout, name):
    validated(wavegate, mx_gemm(gemm, letter, layout, MXScaleFormat=name))


def test_mx_scales_read_in_the_wrong_order(wavegate, gemm):
    assert "MISMATCHED" in outcomes(wavegate.check(mx_gemm(gemm, "F4", 0, MXScaleFormat="HostPreSwizzle")))


@pytest.mark.parametrize("layout", [0, 1])
def test_mx_scales_in_an_order_that_nothing_states(wavegate, gemm, layout):
    report = wavegate.check(mx_gemm(gemm, "F4", layout), "--shape=20x9x320x2", status=0)
    assert outcomes(report) == ["VALIDATED"]
    assert any("they are all equal" in note for note in collect(report, "notes"))


def test_a_persistent_kernel_goes_on_to_a_second_tile(wavegate, gemm):
    kernel = gemm("PERSISTENT", names=signature(middle=["ItersPerTile", "PersistentGrid"]))
    validated(wavegate, kernel)
    assert validated(wavegate, kernel, "--shape=16x24x20") == ["persistent grid 3", "persistent grid 6"]


def test_stream_k_runs_long_and_short_shares_and_a_parallel_reduction(wavegate, gemm):
    kernel = gemm("STREAM_K", names=signature(middle=STREAM_K), parts="_SK3")
    validated(wavegate, kernel)
    assert validated(wavegate, kernel, "--shape=8x8x512") == [
        "Stream-K grid 4", "Stream-K grid 32", "split-K 2 summed on the host"]
    assert validated(wavegate, kernel, "--shape=8x16x44", "--split-k=3") == ["split-K 3 summed on the host"]


@pytest.mark.parametrize("macro, middle, mode", [("QUEUES", QUEUES, 4), ("STREAM_K", STREAM_K, 5)])
def test_stream_k_with_work_queues(wavegate, gemm, macro, middle, mode):
    settings = validated(wavegate, gemm(macro, names=signature(middle=middle), parts=f"_SK{mode}"))
    assert {"Stream-K grid 9, queued tiles", "Stream-K grid 9, queued halves"} <= set(settings)


def test_a_grid_that_would_leave_a_queue_alone_is_skipped(wavegate, gemm):
    kernel = gemm("QUEUES", names=signature(middle=QUEUES))
    [row] = rows(wavegate.check(kernel, "--shape=32x32x8", "--stream-k-grid=5", status=3))
    assert row["reason"] == "its work queues need a grid of at least 8"


def outside(root, tmp_path, last="ConstantOne", grid="TilesY"):
    meanings = ["AddressA", "AddressB", "AddressD", "SizeFree0", "SizeFree1", "SizeSum", "StrideA0Bytes",
                last]
    arguments = [{"type": "address" if "Address" in meaning else "uint32", "semantic": meaning}
                 for meaning in meanings]
    arguments[5] |= {"type": "int64", "padding": 4}
    return assemble(root / "tests/tensile/outside.cl", tmp_path / "outside.s", {
        "ProblemType": {"DataType": "s", "TransposeA": 1, "TransposeB": 0, "UseBeta": False},
        "CustomKernel": {"args": arguments, "macrotile": [8, 4, 16], "threads": [8, 8, 1],
                         "grid": ["TilesX", grid, "One"]}})


def test_a_kernel_from_another_generator(wavegate, root, tmp_path):
    validated(wavegate, outside(root, tmp_path))
    validated(wavegate, outside(root, tmp_path), "--shape=19x7x33")


@pytest.mark.parametrize("change, cause", [({"last": "Novelty"}, 'argument "Novelty"'),
                                           ({"grid": "Novelty"}, 'grid size "Novelty"')])
def test_a_gemm_that_cannot_be_launched_is_inconclusive(wavegate, root, tmp_path, change, cause):
    [gap] = collect(wavegate.check(outside(root, tmp_path, **change), status=3), "gaps")
    assert cause in gap["reason"]
