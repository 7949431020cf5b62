"""Launch files, as docs/launch-files.md describes them."""
import hashlib
import struct
import textwrap

import pytest

from replays import collect, compile_opencl, findings, outcomes, rows

KERNELS = """
#define ITEM (__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x())
__kernel void add(__global const float* a, __global const float* b, __global float* sum, uint count) {
  if (ITEM < count) sum[ITEM] = a[ITEM] + b[ITEM];
}
__kernel void times3(__global float* values) { values[ITEM] *= 3; }
__kernel void gather(__global const ulong* rows, __global float* out) {
  out[ITEM] = ((__global const float*)rows[ITEM / 64])[ITEM % 64];
}
"""
ADD = """\
version: 1
kernel: add
constants:
  count: 100
buffers:
  A: {type: f32, shape: [count]}
  B: {type: f32, shape: [count]}
  sum: {type: f32, shape: [count], role: output, expect: A + B}
launches:
  - grid: ceil_div(count, 64)
    block: 64
    arguments: [pointer: A, pointer: B, pointer: sum, u32: count]
"""


def edited(*edits):
    text = ADD
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def save_npy(path, values, description="<f4", order="False"):
    header = f"{{'descr': '{description}', 'fortran_order': {order}, 'shape': ({len(values)},), }}"
    header = header.ljust(117) + "\n"
    letter = {"f4": "f", "f8": "d"}[description[1:]]
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() +
                     struct.pack(f"{description[0]}{len(values)}{letter}", *values))


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "kernels.cl").write_text(KERNELS)
    return compile_opencl(folder / "kernels.cl", "gfx942", folder / "kernels.co")


@pytest.fixture
def arguments(code, tmp_path):
    def write(text):
        path = tmp_path / "launch.yaml"
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return [code, "--launch", path]
    return write


def test_a_formula_validates_and_other_kernels_get_the_static_pass(wavegate, arguments):
    report = wavegate.check(*arguments(ADD), status=0)
    assert [(row["outcome"], row["validation"]["elements"]) for row in rows(report)] == [("VALIDATED", "100")]
    assert sum("does not launch it" in note for note in collect(report, "notes")) == 2


def test_a_wrong_output_fails_and_names_its_first_element(wavegate, arguments):
    text = edited("A: {", "A: {value: index, ", "B: {", "B: {value: 1, ", "A + B", "A + B + (index == 37)")
    (row,) = rows(wavegate.check(*arguments(text), status=1))
    assert (row["outcome"], row["reason"]) == ("MISMATCHED", "sum[37] is 38, not 39")
    assert (row["validation"]["mismatches"], row["validation"]["maxError"]) == ("1", 1)
    assert outcomes(wavegate.check(*arguments(text + "tolerance: {absolute: 1}"), status=0)) == ["VALIDATED"]


@pytest.mark.parametrize("expected, is_blamed", [("(index + 64) % 128", True), ("index", False)])
def test_a_wrong_output_says_whether_a_race_is_the_cause(wavegate, tmp_path, expected, is_blamed):
    (tmp_path / "swap.cl").write_text("""
        __kernel void swap(__global uint* out) {
          __local volatile uint shared[128];
          const uint item = __builtin_amdgcn_workitem_id_x();
          shared[item] = item;
          for (int i = 0; i < 16; ++i) __asm__ volatile("s_nop 0");
          out[item] = shared[item ^ 64];
        }""")
    (tmp_path / "swap.yaml").write_text(f"""{{version: 1,
        buffers: {{out: {{type: u32, shape: [128], role: output, expect: "{expected}"}}}},
        launches: [{{grid: 1, block: 128, arguments: [pointer: out]}}]}}""")
    code = compile_opencl(tmp_path / "swap.cl", "gfx942", tmp_path / "swap.co")
    (row,) = rows(wavegate.check(code, "--launch", tmp_path / "swap.yaml", status=1))
    assert (row["outcome"], "so a race is the cause" in row["reason"]) == ("MISMATCHED", is_blamed)


def test_without_a_reference_the_output_is_hashed(wavegate, arguments):
    text = edited("A: {", "A: {value: index, ", "B: {", "B: {value: 0.5, ", ", expect: A + B", "")
    (row,) = rows(wavegate.check(*arguments(text), status=0))
    assert row["outcome"] == "NO_REFERENCE"
    output = struct.pack("<100f", *(i + 0.5 for i in range(100)))
    assert row["outputSha256"] == hashlib.sha256(output).hexdigest()


def test_the_seed_decides_the_inputs(wavegate, arguments):
    hashes = [rows(wavegate.check(*arguments(ADD), "--seed", seed, status=0))[0]["outputSha256"]
              for seed in (1, 1, 2)]
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize("reference", [", expect: A + B", ""])
def test_output_left_unwritten_is_a_finding(wavegate, arguments, reference):
    text = edited("u32: count", "u32: count - 3", ", expect: A + B", reference)
    (finding,) = findings(wavegate.check(*arguments(text), status=1))
    assert finding["kind"] == "output-unwritten"
    assert "3 of the elements of sum unwritten, the first being sum[97]" in finding["message"]


def test_an_access_past_a_buffer_is_a_finding(wavegate, arguments):
    report = wavegate.check(*arguments(edited("u32: count", "u32: count + 1")), status=1)
    assert {finding["kind"] for finding in findings(report)} == {"out-of-bounds"}


def test_npy_files_give_inputs_and_expected_outputs(wavegate, arguments, tmp_path):
    (tmp_path / "my data").mkdir()
    save_npy(tmp_path / "my data" / "a.npy", [i / 4 for i in range(100)])
    save_npy(tmp_path / "sum.npy", [i / 4 + 2 for i in range(100)], "<f8")
    text = edited("A: {type: f32, shape: [count]}", "A: {file: my data/a.npy}", "B: {", "B: {value: 2, ",
                  "expect: A + B", "expect_file: sum.npy")
    assert outcomes(wavegate.check(*arguments(text), status=0)) == ["VALIDATED"]
    save_npy(tmp_path / "sum.npy", [i / 4 for i in range(100)])
    assert outcomes(wavegate.check(*arguments(text), status=1)) == ["MISMATCHED"]


@pytest.mark.parametrize("save, message", [
    (lambda path: None, "there is no a.npy"),
    (lambda path: path.write_text("1, 2, 3\n" * 9), "not a .npy file"),
    (lambda path: save_npy(path, [0] * 100, ">f4"), "little-endian"),
    (lambda path: save_npy(path, [0] * 100, order="True"), "Fortran order"),
    (lambda path: save_npy(path, [0] * 99), "A has 100 elements, but its file has 99"),
])
def test_a_bad_npy_file_is_refused(wavegate, arguments, tmp_path, save, message):
    save(tmp_path / "a.npy")
    assert message in wavegate.refusal(*arguments(edited("A: {", "A: {file: a.npy, ")))


def test_launches_share_buffers_and_each_kernel_gets_the_row(wavegate, arguments):
    text = edited("count: 100", "count: 128", "A + B", "3 * (A + B)")
    text += "  - {kernel: times3, grid: 2, block: 64, arguments: [pointer: sum]}\n"
    assert outcomes(wavegate.check(*arguments(text), status=0)) == ["VALIDATED"] * 2


def test_pointer_arrays_and_storage_orders(wavegate, arguments):
    report = wavegate.check(*arguments("""
        version: 1
        kernel: gather
        buffers:
          data: {type: f32, shape: [64, 2], value: index, order: [1, 0]}
          rows: {pointers: data, count: 2, stride: 256}
          out: {type: f32, shape: [128], role: output, expect: index % 64 * 2 + index / 64}
        launches: [{grid: 2, block: 64, arguments: [pointer: rows, pointer: out]}]
        """), status=0)
    assert outcomes(report) == ["VALIDATED"]


def test_constants_come_from_the_kernel_name_and_from_options(wavegate, arguments):
    text = """
        version: 1
        kernel: times{factor}
        constants:
          alpha: 1
          is_times: {kernel_matches: "t*"}
          is_add: {kernel_matches: "add"}
        buffers:
          values: {type: f32, shape: [64], role: output, value: alpha, expect: 5 * factor * is_times + is_add}
        launches: [{grid: 1, block: 64, arguments: [pointer: values]}]
        """
    assert outcomes(wavegate.check(*arguments(text), "--alpha=5", status=0)) == ["VALIDATED"]
    assert outcomes(wavegate.check(*arguments(text), status=1)) == ["MISMATCHED"]
    assert "--beta sets the constant beta" in wavegate.refusal(*arguments(text), "--beta=1")


def test_a_requirement_skips_a_shape_and_skipping_all_is_inconclusive(wavegate, arguments):
    text = edited("count: 100", "count: M * N") + "require: [M % 4 == 0]\n"
    report = wavegate.check(*arguments(text), "--shape=8x3x1", "--shape=7x3x1", status=0)
    assert [row["reason"] for row in rows(report)] == ["", "needs M % 4 == 0"]
    assert wavegate.check(*arguments(text), "--shape=7x3x1", status=3)["summary"]["skipped"] == 1
    assert "needs a shape" in wavegate.refusal(*arguments(text))


@pytest.mark.parametrize("save", [lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
                                  lambda text: text.replace("\n", "\r").replace(" ", "\u00a0").encode(),
                                  lambda text: f"---\n{text}...\n".encode()])
def test_ways_of_saving_the_file(wavegate, arguments, save):
    assert rows(wavegate.check(*arguments(save(ADD)), status=0)) == rows(wavegate.check(*arguments(ADD)))


@pytest.mark.parametrize("old, new, message", [
    ("version: 1\n", "", ':1: a launch file starts with "version: 1"'),
    ("version: 1", "version: 2", ':1: unknown version "2"'),
    ("kernel: add", "kernel: ad", "launches no kernel of this file"),
    ("count: 100", "count: 100\n  count: 5", ':5: constants has the key "count" twice'),
    ("count: 100", "count: 1 / 0", ':4: "1 / 0" divides by zero'),
    ("count: 100", "count: -1", ':6: "count" is -1, but must be a whole number'),
    ("count: 100", "count: 1 << 30", "--max-buffer-bytes"),
    ("A: {type: f32", "A: {type: float", ':6: unknown type "float"'),
    ("B: {type", "B: {tpye", ':7: unknown key "tpye" in buffer B'),
    ("B: {type: f32, shape: [count]", "B: {type: f32, shape: [cont]", ':7: unknown name "cont"'),
    ("grid: ceil_div(count, 64)", "grid: [ceil_div(count, 64)]", "quote an expression that has a comma"),
    ("block: 64", "block: 2048", "the block has 2048 work-items"),
    ("pointer: B", "pointer: C", ':12: unknown buffer "C"'),
    ("u32: count", "{u32: count, offset: 20}", ":12: the argument at offset 20 overlaps the one at 16"),
    ("u32: count", "u8: 300", "must be a whole number from 0 to 255"),
    ("launches:", "launches: [", "this is not YAML"),
    ("launches:", "---\nlaunches:", "expected one YAML document"),
    ("  A: {", "\tA: {", "indent with spaces"),
])
def test_a_mistake_is_refused_with_its_line(wavegate, arguments, old, new, message):
    assert message in wavegate.refusal(*arguments(edited(old, new)))


def test_a_grid_alone_gives_each_pointer_a_zeroed_mebibyte(wavegate, code):
    (row,) = rows(wavegate.check(code, "--kernel=times3", "--grid=4", "--block=64", status=0))
    assert row["outputSha256"] == hashlib.sha256(bytes(1 << 20)).hexdigest()
    report = wavegate.check(code, "--kernel=times3", "--grid=4097", "--block=64", status=1)
    assert {finding["kind"] for finding in findings(report)} == {"out-of-bounds"}


def test_a_kernel_that_nothing_launches_says_how_to_ask(wavegate, code):
    assert all("--launch FILE" in note for note in collect(wavegate.check(code, status=0), "notes"))
    assert all("--launch FILE" in gap["reason"]
               for gap in collect(wavegate.check(code, "--shape=8x8x8", status=3), "gaps"))
