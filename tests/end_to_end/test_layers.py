"""Launch files for layers: named sizes and arguments, references, folders and saved outputs."""
import ast
import math
import shutil
import struct
from pathlib import Path

import pytest

from replays import collect, compile_opencl, outcomes, rows

LAYERS = Path(__file__).resolve().parents[2] / "examples" / "layers"


def replaced(text, *edits):
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def build(folder, *edits, arch="gfx942"):
    (folder / "layers.cl").write_text(replaced((LAYERS / "layers.cl").read_text(), *edits))
    return compile_opencl(folder / "layers.cl", arch, folder / f"{arch}.co", "-cl-kernel-arg-info")


def load_npy(path):
    data = path.read_bytes()
    end = 10 + struct.unpack_from("<H", data, 8)[0]
    assert data[:8] == b"\x93NUMPY\x01\x00" and end % 64 == 0 and data[end - 1:end] == b"\n"
    header = ast.literal_eval(data[10:end].decode())
    letter = {"<f2": "e", "<f4": "f"}[header["descr"]]
    return header["shape"], struct.unpack(f"<{math.prod(header['shape'])}{letter}", data[end:])


def sizes(row):
    return {size["name"]: size["value"] for size in row["shape"]["sizes"]}


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return build(tmp_path_factory.mktemp("layers"))


@pytest.fixture
def edited(code, tmp_path):
    def write(name, *edits):
        path = tmp_path / f"{name}.yaml"
        path.write_text(replaced((LAYERS / path.name).read_text(), *edits))
        return [code, "--only=replay", "--launch", path]
    return write


def test_a_folder_replays_each_kernel_with_its_file(wavegate, code):
    report = wavegate.check(code, "--launch", LAYERS, status=0)
    assert [(row["outcome"], row["settings"], row["validation"]["elements"]) for row in rows(report)] == [
        ("VALIDATED", ["attention.yaml"], str(5 * 4 * 65)), ("VALIDATED", ["experts.yaml"], str(5 * 64))]


def test_a_shape_goes_to_the_files_that_have_its_sizes(wavegate, code):
    report = wavegate.check(code, "--launch", LAYERS, "--shape=seq=3,heads=2", "--shape=SEQ=50", status=0)
    assert [(sizes(row), row["outcome"]) for row in rows(report)] == [
        ({"seq": 3, "kv_seq": 40, "heads": 2, "kv_heads": 2}, "VALIDATED"),
        ({"seq": 50, "kv_seq": 40, "heads": 4, "kv_heads": 2}, "SKIPPED"),
        ({"tokens": 5, "experts": 3, "topk": 2, "hidden": 24}, "VALIDATED")]
    assert "takes the shape sq=3" in wavegate.refusal(code, "--launch", LAYERS, "--shape=sq=3")
    assert "is for a launch file, and there is none" in wavegate.refusal(code, "--shape=M=3,N=4")


def test_a_folder_may_leave_kernels_and_targets_out(wavegate, code, tmp_path):
    (tmp_path / "launches").mkdir()
    assert "has no .yaml or .yml file" in wavegate.refusal(code, "--launch", tmp_path / "launches")
    shutil.copy(LAYERS / "attention.yaml", tmp_path / "launches" / "a.yml")
    text = replaced((LAYERS / "experts.yaml").read_text(), "kernel: experts",
                    "except: [other, argument: kv_*]\ntargets: gfx11*")
    (tmp_path / "launches" / "b.yaml").write_text(text)
    other = build(tmp_path, arch="gfx1100")
    report = wavegate.check(code, other, "--launch", tmp_path / "launches", status=0)
    assert sorted(row["settings"][0] for row in rows(report)) == ["a.yml", "a.yml", "b.yaml"]
    assert sum("does not launch it" in note for note in collect(report, "notes")) == 1
    # Nothing at all would have checked that kernel.
    wavegate.check(code, "--launch", tmp_path / "launches", "--only=replay", status=3)


@pytest.mark.parametrize("kernel, old, new", [
    ("attention", "key <= query", "key < query"),
    ("attention", "key <= query + keys - queries", "key < keys"),
    ("attention", "head / (heads / kv_heads)", "head % kv_heads"),
    ("attention", "pages[key / PAGE] * PAGE", "key / PAGE * PAGE"),
    ("attention", "channel < 64", "channel < 63"),
    ("attention", "result / sum", "result / sum * 1.01f"),
    ("attention", "logf(sum) / 1.442695f", "logf(sum)"),
    ("experts", "row < hidden", "row < hidden - 1"),
    ("experts", "gate / (1 + exponential(-gate)) * up", "up / (1 + exponential(-up)) * gate"),
    ("experts", "weights[token * topk + choice]", "weights[token * topk]"),
    ("experts", "= result;", "= result * 1.01f;"),
])
def test_a_small_fault_in_a_kernel_is_a_wrong_output(wavegate, tmp_path, kernel, old, new):
    report = wavegate.check(build(tmp_path, old, new), "--launch", LAYERS, "--kernel", kernel, status=1)
    assert outcomes(report) == ["MISMATCHED"]


def test_the_other_forms_of_the_references(wavegate, tmp_path):
    """No mask and values that are the keys, as in latent attention; experts with no gate, and with GELU."""
    code = build(tmp_path, "key <= query + keys - queries", "key < keys",
                 "v[cached + LANE]", "k[cached + LANE]",
                 "gate / (1 + exponential(-gate)) * up",
                 "2 * gate / (1 + exponential(-1.5957691f * gate * (1 + 0.044715f * gate * gate)))")
    (tmp_path / "a.yaml").write_text(replaced((LAYERS / "attention.yaml").read_text(), "  causal: 1\n", "",
                                              "v: V[", "v: K["))
    (tmp_path / "e.yaml").write_text(replaced((LAYERS / "experts.yaml").read_text(), "silu", "gelu",
                                              "up: W1[expert, 1, row, column]", "hidden_scale: 2"))
    assert outcomes(wavegate.check(code, "--launch", tmp_path, status=0)) == ["VALIDATED"] * 2


def test_saved_outputs_hold_the_results_and_can_be_expected(wavegate, edited, tmp_path):
    # With equal scores, a query that sees n keys gives the mean of their values, and log(n).
    arguments = edited("attention", "64], range: [-2, 2]}", "64], fill: zero}", "range: [-4, 4]", "value: 3")
    report = wavegate.check(*arguments, "--kernel=attention", "--save-outputs", tmp_path / "out", status=0)
    assert not rows(report)[0]["outputs"]
    folder = tmp_path / "out" / "attention" / "seq=5,kv_seq=40,heads=4,kv_heads=2"
    assert load_npy(folder / "O.npy") == ((5, 4, 64), (3.0,) * 1280)
    shape, values = load_npy(folder / "LSE.npy")
    assert shape == (5, 4) and values[::4] == pytest.approx([math.log(n) for n in range(36, 41)])

    shutil.copy(folder / "O.npy", tmp_path)
    text = arguments[-1].read_text().split("reference:")[0]
    arguments[-1].write_text(replaced(text, "64], role: output", "64], role: output, expect_file: O.npy"))
    assert outcomes(wavegate.check(*arguments, "--kernel=attention", status=0)) == ["VALIDATED"]


def test_a_buffers_name_cannot_lead_out_of_the_folder(wavegate, edited, tmp_path):
    arguments = edited("experts", "  Y: {",
                       '  "../../../x": {type: fp4, shape: [3], role: output, value: index}\n  Y: {')
    wavegate.check(*arguments, "--kernel=experts", "--save-outputs", tmp_path / "out", status=0)
    saved = {path.name: path for path in tmp_path.rglob("*.npy")}
    assert sorted(saved) == ["Y.npy", "_._.._.._x.npy"]
    assert saved["Y.npy"].parent == saved["_._.._.._x.npy"].parent
    assert load_npy(saved["_._.._.._x.npy"]) == ((3,), (0, 1, 2))


def test_choices_and_other_spellings_of_arguments(wavegate, edited):
    arguments = edited("attention", "constants:", "constants:\n  cdna: {target_matches: [gfx90a, gfx94*]}",
                       "Q: {type: f16", 'Q: {type: {bf16: "!cdna", f16: otherwise}',
                       "out: O", "result|out: {pointer: {LSE: 0, O: cdna}}\n      mask?: 7",
                       "scale: 1 / sqrt(64)", "scale: {f32: 0.125}",
                       "value: page_count - 1 - index", 'axes: [p], value: "pick(p, 2, 0, 1)"')
    assert outcomes(wavegate.check(*arguments, "--kernel=attention", status=0)) == ["VALIDATED"]


@pytest.mark.parametrize("old, new, message", [
    ("out: O", "result: O", ":18: attention has no argument named result; it has out, lse, q, k, v, pages,"),
    ("out: O", "out: 5", ":18: out is a pointer"),
    ("queries: seq", "queries: Q", ":24: queries takes 4 bytes, but this value has 8"),
    ("kv_heads: 2}", "kv_heads: }", "needs a shape: give --shape seq=N,kv_seq=N,heads=N,kv_heads=N"),
    ("kv_heads: 2}", "kv_heads: 2}\nshapes: [{sq: 1}]", "has no size sq"),
    ("Q: {type: f16", "Q: {type: {f16: 0}", ":8: no condition holds"),
    ("page_count - 1 - index", "page_count - index", "reaches element 3 along axis 0 of K, which has 3"),
    ("q: Q[query, head, channel]", "q: Q[query, channel]", "gives 2 subscripts to Q, which has 3 axes"),
    ("q: Q[query,", "q: Q[key,", ':38: unknown name "key"'),
    ("o: O[query, head,", "o: O[query, 0,", "gives two results the same element"),
    ("o: O[query, head, channel]", "o: 2 * O[query, head, channel]", "must be one element of an output"),
    ("o: O[", "o: Q[", 'Q needs "role: output"'),
    ("grid: [seq, heads]", 'grid: "table[0]"', "only expect and the operands of a reference"),
    ("  keys: kv_seq\n  causal", "  keys: 1 << 31\n  causal", "the reference needs"),
    ("  probabilities: f16\n", "", 'needs the key "probabilities"'),
])
def test_a_mistake_is_named(wavegate, edited, old, new, message):
    process = wavegate.run("check", *edited("attention", old, new), "--kernel=attention")
    assert process.returncode in (2, 3) and message in process.stdout + process.stderr


def test_inspect_shows_the_arguments(wavegate, code):
    inspection = wavegate.json("inspect", code, "--kernel=experts", status=0)
    arguments = inspection["report"]["files"][0]["kernels"][0]["profile"]["arguments"]
    assert [(each["name"], each["offset"], each["size"], each["kind"]) for each in arguments[5:8]] == [
        ("weights", 40, 8, "global_buffer"), ("topk", 48, 4, "by_value"), ("hidden", 52, 4, "by_value")]
    lines = [line.split() for line in wavegate.run("inspect", code, "--kernel=experts").stdout.splitlines()]
    assert ["40", "8", "pointer", "weights"] in lines and ["48", "4", "value", "topk"] in lines


@pytest.mark.parametrize("flags, line", [(["-cl-kernel-arg-info"], "      gate_and_up: gate_and_up\n"),
                                         (["-fdiscard-value-names"], "      - {offset: 48, u32: 0}\n")])
def test_a_skeleton_runs_as_it_stands(wavegate, tmp_path, flags, line):
    code = compile_opencl(LAYERS / "layers.cl", "gfx942", tmp_path / "layers.co", *flags)
    assert "with --kernel, from attention, experts" in wavegate.run("skeleton", code, status=2).stderr
    text = wavegate.run("skeleton", code, "--kernel=experts", status=0).stdout
    assert line in text and "block: 64\n" in text
    (tmp_path / "launch.yaml").write_text(text)
    (row,) = rows(wavegate.check(code, "--launch", tmp_path / "launch.yaml", "--plan", status=0))
    assert row["outcome"] == "NO_REFERENCE"
    (launch,) = row["plan"]["launches"]
    assert [each["offset"] for each in launch["arguments"]] == [0, 8, 16, 24, 32, 40, 48, 52]


def test_block_scales_of_a_gemm(wavegate, tmp_path):
    (tmp_path / "mx.cl").write_text("""
        static float fp4(__global const uchar* data, uint at) {
          const uint code = data[at / 2] >> at % 2 * 4;
          return (code & 8 ? -0.5f : 0.5f) * (0xc8643210u >> (code & 7) * 4 & 15);
        }
        static float e8m0(uint code) { return __builtin_astype(code << 23, float); }
        __kernel void mx(__global float* d, __global uchar* a, __global uchar* b, __global uchar* sa,
                         __global uchar* sb, uint K) {
          const uint m = __builtin_amdgcn_workgroup_id_x(), n = __builtin_amdgcn_workitem_id_x();
          float sum = 0;
          for (uint k = 0; k < K; ++k)
            sum += fp4(a, m * K + k) * e8m0(sa[(m * K + k) / 32]) *
                   fp4(b, n * K + k) * e8m0(sb[k / 32 * 64 + n]);
          d[m * 64 + n] = sum;
        }""")
    text = """{version: 1, shapes: [3x64x96],
        buffers: {D: {type: f32, shape: [M, N], role: output}, A: {type: fp4, shape: [M, K]},
                  B: {type: fp4, shape: [N, K]}, SA: {type: e8m0, shape: [M, K / 32], range: [-2, 2]},
                  SB: {type: e8m0, shape: [K / 32, N]}},
        launches: [{grid: M, block: N,
                    arguments: [pointer: D, pointer: A, pointer: B, pointer: SA, pointer: SB, u32: K]}],
        reference: {op: gemm, a: "A[M, K]", b: "B[N, K]", d: "D[M, N]",
                    a_blocks: "SA[M, K / 32]", b_blocks: "SB[K / 32, N]"}}"""
    code = compile_opencl(tmp_path / "mx.cl", "gfx950", tmp_path / "mx.co")
    arguments = code, "--launch", tmp_path / "mx.yaml"
    for block, outcome in (32, "VALIDATED"), (64, "MISMATCHED"):
        arguments[-1].write_text(replaced(text, '"SB[K / 32', f'"SB[K / {block}'))
        assert outcomes(wavegate.check(*arguments)) == [outcome]


def test_every_launch_file_for_aiter_is_read(wavegate, code, root):
    assert rows(wavegate.check(code, "--launch", root / "examples" / "aiter", status=0)) == []
