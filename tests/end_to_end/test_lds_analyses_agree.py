"""On generated programs, the static pass is never clean where replay finds an LDS race.

The workgroup's number stands for the arguments: the static pass does not know it, and replay tries many.
"""
import random

import pytest

from replays import compile_opencl
from sources import kernels_of, listing_of, verdicts

KERNELS = 120
PRELUDE = """
#define X __builtin_amdgcn_workitem_id_x()
#define G __builtin_amdgcn_workgroup_id_x()
#define BARRIER __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); __builtin_amdgcn_s_barrier(); \\
                __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
"""


class Generator:
    """Accesses to four rows of LDS, and barriers, in loops and branches that may differ from lane to lane."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def uniform(self, depth):
        counters = [f"i{level}" for level in range(depth)]
        return self.rng.choice(["0", "1", "2", "G", "(G >> 2)", "stage", *counters, *counters])

    def place(self, depth, is_write):
        own = ["X"] * (8 if is_write else 2)
        column = self.rng.choice([*own, "127 - X", "X ^ 1", "X ^ 64", f"X + {self.uniform(depth)}"])
        return f"t[({self.uniform(depth)} + {self.rng.randrange(4)}) & 3][({column}) & 127]"

    def statement(self, depth, is_uniform):
        kind = self.rng.choice(["write", "write", "read", "read", "stage", *["barrier"] * 4 * is_uniform,
                                *["loop", "if"] * (depth < 2)])
        if kind == "loop":
            by_lane = self.rng.random() < 0.25
            trips = "X % 3" if by_lane else self.rng.choice(["2", "5", "G", "G % 3", "G + 9"])
            return (f'_Pragma("{self.rng.choice(["nounroll", "unroll 2"])}") '
                    f"for (uint i{depth} = 0; i{depth} < {trips}; ++i{depth}) "
                    f"{{ {self.block(depth + 1, is_uniform and not by_lane)} }}")
        if kind == "if":
            by_lane = self.rng.random() < 0.5 or not is_uniform
            tests = (["X < 64", "X < 8 * G", "X & 1"] if by_lane
                     else ["G & 1", "G > 5", f"{self.uniform(depth)} == 7"])
            arms = [f"{{ const uint i{depth} = {arm}; {self.block(depth + 1, not by_lane)} }}"
                    for arm in (0, 1)]
            return f"if ({self.rng.choice(tests)}) {arms[0]} else {arms[1]}"
        return {"write": f"{self.place(depth, True)} = sum += X;",
                "read": f"sum += {self.place(depth, False)};",
                "stage": "stage ^= 1;" if is_uniform else "", "barrier": "BARRIER"}[kind]

    def block(self, depth, is_uniform):
        return " ".join(self.statement(depth, is_uniform) for _ in range(self.rng.randrange(1, 5)))

    def source(self):
        return PRELUDE + "".join(f"""
            __kernel __attribute__((reqd_work_group_size(128, 1, 1))) void k{number}(__global uint* out) {{
              __local volatile uint t[4][128];
              uint sum = X, stage = 0;
              for (int row = 0; row < 4; ++row) t[row][X] = X;
              BARRIER {self.block(0, True)} {self.block(0, True)}
              out[128 * G + X] = sum;
            }}""" for number in range(KERNELS))


def racing(report):
    return {kernel["name"] for kernel in kernels_of(report) for finding in kernel["findings"]
            if (finding["kind"], finding["severity"]) == ("lds-race", "ERROR")}


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx1250"])
def test_the_static_pass_and_replay_find_the_same_kernels_racing(wavegate, tmp_path, arch):
    (tmp_path / "k.cl").write_text(Generator(arch).source())
    code = compile_opencl(tmp_path / "k.cl", arch, tmp_path / "k.co")
    replayed = racing(wavegate.check(code, "--only=replay", "--grid=40", "--block=128"))
    static = wavegate.check(code, "--only=static")
    clean = {name for name, verdict in verdicts(static).items() if verdict == "CLEAN"}
    assert len(replayed) > KERNELS / 5 and len(clean) > KERNELS / 5
    assert replayed & clean == set()
    assert racing(static) - replayed == set()
    if arch in ("gfx942", "gfx1201"):
        listed = wavegate.check(listing_of(code), "--arch", arch, "--block=128")
        assert racing(listed) and racing(listed) <= replayed
        assert "CLEAN" not in {verdicts(listed)[name] for name in replayed}
