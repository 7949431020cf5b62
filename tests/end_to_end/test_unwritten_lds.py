"""A read of LDS that nothing has written is a finding only if it reaches the output."""

from replays import compile_opencl, findings

# Only the first 32 floats are written. `unused` is read past them and dropped; `used` is stored.
SOURCE = """
__kernel void k(__global float* out) {
  __local volatile float shared[256];
  uint item = __builtin_amdgcn_workitem_id_x();
  if (item < 32) shared[item] = item;
  float unused = shared[item + 128];
  float used = shared[item & MASK];
  out[item] = used;
}
"""


def check(wavegate, folder, mask, status):
    source = folder / "k.cl"
    source.write_text(SOURCE.replace("MASK", str(mask)))
    code = compile_opencl(source, "gfx942", folder / "k.co")
    return wavegate.check(code, "--kernel=k", "--grid=1", "--block=64", status=status)


def test_a_read_that_is_dropped_is_clean(wavegate, tmp_path):
    assert check(wavegate, tmp_path, 31, status=0)["summary"]["replays"] == 1


def test_the_read_that_reaches_the_output_is_named(wavegate, tmp_path):
    [finding] = findings(check(wavegate, tmp_path, 63, status=1))
    assert finding["kind"] == "lds-uninitialized"
    assert "reads LDS byte 128," in finding["message"]
