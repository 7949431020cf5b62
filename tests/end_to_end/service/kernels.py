"""Inputs that the service's tests make for themselves."""
from harness import ROOT

RACY = ROOT / "examples" / "late-wait" / "before.s"
CLEAN = ROOT / "examples" / "late-wait" / "after.s"
LAUNCH = ROOT / "examples" / "late-wait" / "launch.yaml"
STATIC = {"only": "STATIC"}

HEAD = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
SOUND = "ds_read_b32 v1, v0\ns_waitcnt lgkmcnt(0)\nv_add_u32 v2, v1, v1\n"
UNSOUND = "ds_read_b32 v1, v0\ns_nop 0\nv_add_u32 v2, v1, v1\n"
ENDLESS = "1:\ns_branch 1b\n"


def kernel(name, body):
    return f""".text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 8
.amdhsa_group_segment_fixed_size 1024
.end_amdhsa_kernel
"""


def library(path, bodies):
    """Writes a source whose kernels are k0, k1 and so on."""
    path.write_text(HEAD + "".join(kernel(f"k{i}", body) for i, body in enumerate(bodies)))
    return path


def never_assembles(path):
    """Keeps an engine busy until its limit on opening a file."""
    path.write_text(HEAD + ".rept 100000\n.rept 100000\n.set n, 1\n.endr\n.endr\n")
    return path
