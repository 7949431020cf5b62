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
