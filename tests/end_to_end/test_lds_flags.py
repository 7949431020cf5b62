"""Flags, locks and counters in LDS, as clang compiles them. Each has one step that the test takes out."""
import pytest

from replays import collect, compile_opencl, findings

PRELUDE = """
#define WAVE (__builtin_amdgcn_workitem_id_x() / 64)
#define LANE (__builtin_amdgcn_workitem_id_x() % 64)
#define SCOPE __MEMORY_SCOPE_WRKGRP
#define LOAD(order) __scoped_atomic_load_n(&word, order, SCOPE)
#define STORE(value) __scoped_atomic_store_n(&word, value, __ATOMIC_RELEASE, SCOPE)
#define SWAP(old, value) __scoped_atomic_compare_exchange_n(&word, &old, value, 0, __ATOMIC_ACQUIRE, 0, SCOPE)
__kernel void k(__global int* out) {
  __local int word;
  __local volatile int data[256];
  if (WAVE == 0) word = 0, data[LANE] = 0;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
"""
KERNELS = {
    "flag": ("""if (WAVE == 3) { data[LANE] = LANE; STORE(1); }
                else { STEP; out[WAVE * 64 + LANE] = data[LANE]; }""",
             "while (LOAD(__ATOMIC_ACQUIRE) == 0) __builtin_amdgcn_s_sleep(1)"),
    "exchange lock": ("if (LANE == 0) { STEP; data[0] += WAVE; STORE(0); }",
                      "while (__scoped_atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE, SCOPE)) {}"),
    "swap lock": ("if (LANE == 0) { STEP; data[0] += WAVE; STORE(0); }",
                  "for (int old = 0; !SWAP(old, 1); old = 0) {}"),
    "last wave": ("""if (LANE == 0) {
                       data[64 + WAVE] = WAVE;
                       const int before = __scoped_atomic_fetch_add(&word, 1, __ATOMIC_ACQ_REL, SCOPE);
                       STEP out[WAVE] = data[64] + data[65] + data[66] + data[67];
                     }""", "if (before == 3)"),
}


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("name", KERNELS)
def test_clean_with_its_step_and_racing_without(wavegate, tmp_path, name, arch):
    body, step = KERNELS[name]

    def check(text, status):
        wave_size = 64 if arch == "gfx942" else 32
        source = (PRELUDE + body.replace("STEP", text) + "}").replace("/ 64", f"/ {wave_size}")
        (tmp_path / "k.cl").write_text(source.replace("% 64", f"% {wave_size}"))
        code = compile_opencl(tmp_path / "k.cl", arch, tmp_path / "k.co")
        return wavegate.check(code, "--grid=1", "--block", 4 * wave_size, status=status)

    assert collect(check(step, 0), "findings") == []
    assert {finding["kind"] for finding in findings(check("", 1))} == {"lds-race"}
