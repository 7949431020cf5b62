"""Inputs that the service's tests make for themselves."""
import sources
from harness import ROOT
from sources import write

RACY = ROOT / "examples" / "late-wait" / "before.s"
CLEAN = ROOT / "examples" / "late-wait" / "after.s"
LAUNCH = ROOT / "examples" / "late-wait" / "launch.yaml"
STATIC = {"only": "STATIC"}
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
GOOD = TARGET + sources.kernel("k", sources.CLEAN)
BAD = TARGET + sources.kernel("k", sources.HAZARD)


def library(path, bodies):
    """Writes a source whose kernels are k0, k1 and so on."""
    return write(path, {f"k{i}": body for i, body in enumerate(bodies)})


def never_assembles(path):
    """Keeps an engine busy until its limit on opening a file."""
    return library(path, [".rept 100000\n.rept 100000\n.set n, 1\n.endr\n.endr"])


# Every wave reads what the first one wrote, with no barrier. So it races with two waves, and not with one.
ACROSS_WAVES = """
v_lshlrev_b32 v1, 2, v0
ds_write_b32 v1, v0
s_waitcnt lgkmcnt(0)
{barrier}
v_and_b32 v1, 0xff, v1
ds_read_b32 v2, v1
s_waitcnt lgkmcnt(0)
"""
LDS_RACE, LDS_SOUND = (ACROSS_WAVES.format(barrier=it) for it in ("", "s_barrier"))
# Has a hazard unless it is built with WAITS=1.
BY_DEFSYM = f".if WAITS\n{sources.CLEAN}.else\n{sources.HAZARD}.endif\n"


def block(size):
    return {"only": "REPLAY", "replay": {"grid": 1, "block": size}}


def defsym(waits):
    return {**STATIC, "assembly": {"defsyms": [f"WAITS={waits}"]}}
