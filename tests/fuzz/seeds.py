"""Sound inputs for each fuzz target to start from."""
import io
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import msgpack  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("WAVEGATE_CORPUS", Path.home() / ".cache" / "wavegate-corpus"))
# In the order of the kernels target.
PROCESSORS = ["gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
CLANG = ["clang-22", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-w"]
END_PROGRAM = {
    False: struct.pack("<I", 0xBF810000),
    True: struct.pack("<I", 0xBFB00000),
}  # By gfx11 or later.
Seeds = Iterator[bytes]


def run(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def cases(*options: str) -> Iterator[tuple[str, bytes]]:
    """Each case's processor and code object."""
    with tempfile.NamedTemporaryFile() as output:
        for source in sorted((ROOT / "tests" / "cases").glob("gfx*.good.s")):
            processor = source.name.split("-")[0]
            run(*CLANG, f"-mcpu={processor}", *options, source, "-o", output.name)
            yield processor, Path(output.name).read_bytes()


def containers() -> Seeds:
    yield from (code for _, code in list(cases("-c"))[::5] + list(cases("-c", "-g"))[::9])
    processor, code = next(cases())
    yield code
    with tempfile.NamedTemporaryFile() as entry:
        Path(entry.name).write_bytes(code)
        targets = f"--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--{processor}"
        bundler = [
            "clang-offload-bundler-22",
            "--type=o",
            targets,
            "--input=/dev/null",
            f"--input={entry.name}",
        ]
        yield run(*bundler, "--output=-")
        yield run(*bundler, "--output=-", "--compress")
    hip = [
        "clang-22",
        "-x",
        "hip",
        "--offload-arch=gfx90a",
        "-nogpulib",
        "-nogpuinc",
        "-O2",
        "-c",
        "-",
        "-o",
        "-",
    ]
    declared = b'extern "C" int hipLaunchKernel(...);'
    yield run(*hip, given=declared + b"__attribute__((global)) void k(int* p) { *p = 1; }")


def kpacks() -> Seeds:
    sys.path.append(str(ROOT / "tests" / "end_to_end"))
    from packages import kpack, split_library  # type: ignore[import]

    members = {(f"lib/a.so#{n}", processor): code for n, (processor, code) in zip(range(2), cases("-c"))}
    reference = {"kernel_name": "lib/a.so", "kpack_search_paths": ["../.kpack/a_@GFXARCH@.kpack"]}
    with tempfile.NamedTemporaryFile() as output:
        for is_packed in False, True:
            yield kpack(Path(output.name), members, is_packed).read_bytes()
            yield kpack(Path(output.name), dict.fromkeys(members, b"\x7fELF"), is_packed).read_bytes()
        yield split_library(Path(output.name), reference).read_bytes()


def captures() -> Seeds:
    values, others = 2 << 32, 3 << 32
    arguments = "".join(f"\\{byte:o}" for byte in struct.pack("<QQi", values, others, 2))
    launch = f"""kernel: "add" target: "gfx942" grid: [2, 1, 1] block: [64, 1, 1] cluster: [1, 1, 1]
        arguments: "{arguments}" argument_ends: [8, 16, 20] load_address: {1 << 32} dynamic_lds_bytes: 16
        variables {{ name: "total" address: 8192 size: 4 contents: "abcd" }}
        blocks {{ address: {values} size: 256 name: "a" unwritten {{ begin: 8 end: 16 }} history: "b" }}
        blocks {{ address: {others} size: 512 host_sees_it: true contents {{ offset: 4 data: "\\2" }} }}
        blocks {{ address: {4 << 32} size: 64 is_freed: true }}"""
    encode = "protoc", f"-I{ROOT}/proto", "--encode=wavegate.v1.CapturedLaunch", "wavegate/v1/capture.proto"
    yield run(*encode, given=launch.encode())
    # A zstd frame with one stored block of four bytes.
    part = struct.pack("<QQ", 4, 13) + b"\x28\xb5\x2f\xfd\x20\x04\x21\x00\x00\x7fELF"
    yield b"wavegate capture 1\n" + 2 * part


def messages() -> Seeds:
    """The sound conversation of program_targets.cc, with and without captures, and with no waits."""
    whole = [byte for message in range(20) for byte in (message, 0)]
    yield from (bytes(whole), bytes([*whole, 1]), bytes(whole[:18] + whole[20:22] + whole[24:]))


def listings() -> Seeds:
    yield from (run("llvm-objdump-22", "-d", "-", given=code)[:3000] for _, code in cases("-c"))


def libraries() -> Seeds:
    run(ROOT / "tests" / "get-corpus", CORPUS)
    for library in "hipblaslt", "rocblas":
        small = sorted((CORPUS / library).glob("*Contraction*.dat"), key=lambda path: path.stat().st_size)
        for path in small[:200:10]:
            yield msgpack.packb(
                {"solutions": msgpack.unpackb(path.read_bytes(), strict_map_key=False)["solutions"][:1]}
            )


def launches() -> Seeds:
    for path in sorted([*ROOT.glob("examples/*/*launch.yaml"), *ROOT.glob("examples/layers/*.yaml")]):
        text = re.sub(r"(?m)^(#|kernel:|shapes:|require:).*\n", "", path.read_text())
        yield re.sub(r"\b(gate_and_up|down|weights):", r"\1?:", text).encode()
    yield b"""version: 1
kernel: ["gemm_{rows}x{columns}", other]
except: [{argument: absent}]
targets: [gfx94*, gfx12*]
sizes: {seq: 4}
constants: {wide: {kernel_matches: "*64"}, new: {target_matches: gfx1250}}
buffers:
  a: {type: {fp4: wide, bf6: otherwise}, shape: [seq, rows], view: [2, 2, rows], order: [1, 0, 2]}
  s: {type: e8m0, shape: [seq, rows / 32], range: [-1, 1]}
  t: {type: u32, shape: [2, 2], axes: [i, j], value: "pick(i, j, if(j, 1, 2))", variable: table}
  p: {pointers: [a, s]}
  d: {type: f32, shape: [seq, seq], role: output}
launches:
  - {grid: 2, block: 64, cluster: 1 + new, arguments: {out: d, q|r: {pointer: {p: wide}, plus: 8}, z?: 1.0}}
reference: {op: gemm, a: "a[M, K]", b: "a[N, K]", a_blocks: "s[M, K / 32]", d: "d[M, N]"}
shapes: ["M=4,N=4,K=32"]
"""
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }\n"
    array = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + struct.pack("<4f", 1, 2, 3, 4)
    yield b"""version: 1
constants: {n: 2}
buffers:
  a: {type: f32, shape: [n, n], file: a.npy}
  b: {type: i32, shape: [n, n], value: index * 2 % 3}
  c: {type: f16, shape: [n, n], role: output, expect: a + b / 2}
launches: [{grid: 1, block: 64, arguments: [pointer: a, pointer: c, u32: n]}]
\0""" + array


def shapes() -> Seeds:
    yield "256x256x64\n256×256×64x2 # batch\n1,2,3\nM=1 N=2 K=3\n".encode()
    yield b'name;M;N;K;batch\r\n"a ""b""";1;2;3;4\r\n'
    yield b"- ProblemSizes:\n  - Exact: [256, 256, 2, 64]\n"
    yield b"hipblaslt-bench -m 256 -n 256 \\\n -k 64 --batch_count=2\n"
    yield b'version: 1\nsuppressions:\n  - {fingerprint: 3f9c2a71d04be865, kernel: "a*", reason: b}\n'


def kernels() -> Seeds:
    """Our cases, and one short kernel for each opcode that LLVM finds in noise."""
    for processor, code in cases("-c"):
        if processor in PROCESSORS:
            text = run("llvm-objcopy-22", "-O", "binary", "--only-section=.text", "-", "-", given=code)
            yield bytes([PROCESSORS.index(processor), 0b1110, 0, 0]) + text[:1024]
    for number, processor in enumerate(PROCESSORS):
        for encoding in opcodes(processor):
            yield bytes([number, 0, 0, 0]) + encoding + END_PROGRAM[processor.startswith(("gfx11", "gfx12"))]


def opcodes(processor: str) -> list[bytes]:
    """Opcodes lie in a first word's upper bits, and operands of zero are valid nearly everywhere."""
    firsts = [upper << 14 for upper in range(0b11 << 16, 1 << 18, 2)] + [upper << 23 for upper in range(384)]
    firsts += [
        prefix | opcode << shift
        for prefix, shift in ((0x7E000100, 9), (0x7C000100, 17))
        for opcode in range(256)
    ]
    lines = (f"[{' '.join(map(hex, struct.pack('<3I', first, 0, 0)))}]" for first in firsts)
    command = [
        "llvm-mc-22",
        "-triple=amdgcn-amd-amdhsa",
        f"-mcpu={processor}",
        "--disassemble",
        "--show-encoding",
    ]
    listing = subprocess.run(command, input="\n".join(lines), capture_output=True, encoding="utf-8").stdout
    found = dict(reversed(re.findall(r"^\t(\w+).*encoding: \[(.*)\]", listing, re.M)))
    return [
        bytes(int(byte, 16) for byte in encoding.split(","))
        for encoding in found.values()
        if "A" not in encoding
    ]


def webhooks() -> Seeds:
    repository = {"id": 1, "full_name": "o/r", "default_branch": "main", "private": False}
    commit = {"sha": "a" * 40, "ref": "main", "repo": repository}
    pull = {"number": 1, "state": "open", "head": commit, "base": commit, "user": {"login": "u"}}
    comment = {"id": 2, "body": "!verify gfx942 256x256x64 Cijk_*", "user": {"login": "u"}}
    run_of = {
        "id": 3,
        "name": "wavegate",
        "head_sha": "a" * 40,
        "event": "pull_request",
        "pull_requests": [pull],
    }
    payloads: dict[str, dict[str, object]] = {
        "pull_request": {"action": "synchronize", "number": 1, "pull_request": pull},
        "issue_comment": {
            "action": "created",
            "issue": {"number": 1, "pull_request": {}},
            "comment": comment,
        },
        "check_run": {"action": "rerequested", "check_run": run_of | {"external_id": "1"}},
        "check_suite": {"action": "rerequested", "check_suite": run_of},
        "workflow_run": {"action": "completed", "workflow_run": run_of | {"conclusion": "success"}},
        "push": {"ref": "refs/heads/main", "before": "b" * 40, "after": "a" * 40},
    }
    for event, payload in payloads.items():
        common = {"repository": repository, "sender": {"login": "u"}, "installation": {"id": 4}}
        yield f"{event}\n{json.dumps(payload | common)}".encode()
    for text in re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs" / "bot.md").read_text()):
        yield b"config\n" + text.encode()


def archives() -> Seeds:
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
        for is_large in False, True:
            output = io.BytesIO()
            with zipfile.ZipFile(output, "w", method) as archive:
                for name in "a/", "a/k.co", "é.s", "./b/../c.dat":
                    with archive.open(name, "w", force_zip64=is_large) as entry:
                        entry.write(b"" if name.endswith("/") else b"s_endpgm\n" * 9)
            yield output.getvalue()


SEEDS: dict[str, Callable[[], Seeds]] = {
    seeds.__name__: seeds
    for seeds in (containers, kpacks, listings, libraries, launches, shapes, webhooks, archives, kernels)
    + (captures, messages)
}
