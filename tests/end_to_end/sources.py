"""Small assembly sources for tests that are about something other than the analyses."""
import re
import subprocess

CLEAN = "ds_read_b32 v1, v0\ns_waitcnt lgkmcnt(0)\nv_add_f32 v2, v1, v1\n"
HAZARD = "ds_read_b32 v1, v0\nv_add_f32 v2, v1, v1\n"
UNDECODABLE = ".long 0xffffffff\n"
ENDLESS = "s_mov_b32 s4, 0\n1:\ns_add_u32 s4, s4, 1\ns_branch 1b\n"


def kernel(name, body):
    return f"""
.text
.globl "{name}"
.p2align 8
.type "{name}",@function
"{name}":
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel "{name}"
  .amdhsa_group_segment_fixed_size 1024
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 8
.end_amdhsa_kernel
"""


def write(path, kernels, arch="gfx942"):
    """Writes a source with one kernel for each name and body in `kernels`, and returns its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = f'.amdgcn_target "amdgcn-amd-amdhsa--{arch}"\n' + "".join(map(kernel, kernels, kernels.values()))
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path


def assemble(source, output, linked=True):
    """Builds a code object, or else a relocatable object, from a source of `write`. Returns `output`."""
    arch = re.search(r"amdhsa--(\w+)", source.read_text())[1]
    subprocess.run(["clang-22", "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", *([] if linked else ["-c"]),
                    source, "-o", output], check=True)
    return output


def listing_of(binary):
    path = binary.with_suffix(".txt")
    path.write_bytes(subprocess.check_output(["llvm-objdump-22", "-d", binary]))
    return path


def kernels_of(report):
    return [kernel for file in report["files"] for kernel in file["kernels"]]


def verdicts(report):
    return {kernel["name"]: kernel["verdict"] for kernel in kernels_of(report)}
