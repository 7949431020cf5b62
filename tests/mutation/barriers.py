#!/usr/bin/env python3
"""Takes out one barrier, or one wait ahead of a barrier, and holds the static pass to what replay finds.

Exits 1 if an unchanged kernel is not clean, if the static pass calls a mutant clean in which replay finds an
LDS race, or if it reports fewer than 98% of those races.
"""
import argparse
import json
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import Any, Iterator

HERE = Path(__file__).resolve().parent
COMPILED_TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1100-wave64", "gfx1201"]
SHIPPED_TARGETS = ["gfx908", "gfx90a", "gfx1100", "gfx1151", "gfx1201"]
NOP = struct.pack("<I", 0xBF800000)
# How many instructions ahead of a barrier a wait may stand.
REACH = 6

Mutant = list[int]  # The addresses that become s_nop.


def output_of(*command: Any) -> str:
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True).stdout


def compile_kernels(target: str, folder: Path) -> Path:
    processor, _, variant = target.partition("-")
    code = folder / f"{target}.co"
    subprocess.run(["clang-22", "-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa",
                    f"-mcpu={processor}", *(["-mwavefrontsize64"] if variant else []), "-nogpulib", "-O2",
                    "-w", HERE / "lds_kernels.cl", "-o", code], check=True)
    return code


def unpack(library: Path, folder: Path) -> Path:
    code = folder / library.name
    bundler = ["clang-offload-bundler-22", "--type=o", f"--input={library}"]
    target = next(name for name in output_of(*bundler, "--list").split() if "gfx" in name)
    subprocess.run([*bundler, "--unbundle", f"--targets={target}", f"--output={code}"], check=True)
    shutil.copy(library.with_suffix(".dat"), folder)
    return code


def kernel_addresses(code: Path) -> dict[str, int]:
    symbols = {name: int(address, 16) for address, name in
               re.findall(r"^(\w+) \w (\S+)$", output_of("llvm-nm-22", code), re.M)}
    return {name: address for name, address in symbols.items() if name + ".kd" in symbols}


def mutants_of(code: Path, kernel: str, addresses: dict[str, int]) -> Iterator[Mutant]:
    end = min((at for at in addresses.values() if at > addresses[kernel]), default=2**32)
    listing = output_of("llvm-objdump-22", "-d", f"--start-address={addresses[kernel]}",
                        f"--stop-address={end}", code)
    lines = [(int(at, 16), text) for text, at in re.findall(r"^\t(.*?)\s*// (\w+):", listing, re.M)]
    for index, (at, text) in enumerate(lines):
        if text == "s_barrier":
            yield [at]
        elif text.startswith("s_barrier_signal"):
            yield [at, next(later for later, other in lines[index:] if other.startswith("s_barrier_wait"))]
        else:
            continue
        yield from [[wait] for wait, other in lines[max(index - REACH, 0):index]
                    if re.match(r"s_wait.*(lgkmcnt|dscnt)", other)][-1:]


def mutated(elf: bytes, mutants: list[Mutant]) -> bytearray:
    (table,), (size, count) = struct.unpack_from("<Q", elf, 32), struct.unpack_from("<HH", elf, 54)
    segments = [struct.unpack_from("<8xQQ8xQ", elf, table + size * number) for number in range(count)]
    changed = bytearray(elf)
    for address in (address for mutant in mutants for address in mutant):
        at = next(offset + address - start for offset, start, length in segments
                  if start <= address < start + length)
        changed[at:at + len(NOP)] = NOP
    return changed


def check(wavegate: str, code: Path, kernels: list[str], *options: str) -> dict[str, Any]:
    report = json.loads(output_of(wavegate, "check", code, *(f"--kernel={name}" for name in kernels),
                                  *options, "--format=json"))
    return {kernel["name"]: kernel for kernel in report["files"][0]["kernels"]}


def races(kernel: Any) -> set[frozenset[str]]:
    return {frozenset((pair["producer"]["address"], pair["consumer"]["address"]))
            for finding in kernel["findings"]
            if (finding["kind"], finding["severity"]) == ("lds-race", "ERROR")
            for pair in finding["pairs"] or [finding]}


def run_file(code: Path, most_kernels: int, launch: list[str], args: argparse.Namespace,
             counts: Counter[str]) -> Iterator[str]:
    """Adds to `counts`, and yields what went wrong."""
    rng = random.Random(f"{args.seed} {code.name}")
    addresses = kernel_addresses(code)
    names = rng.sample(sorted(addresses), min(most_kernels, len(addresses)))
    for name, kernel in check(args.wavegate, code, names, "--only=static").items():
        if races(kernel) or kernel["gaps"]:
            yield f"{code.name} {name}: not clean as it is"
    per_kernel = [[(name, mutant) for mutant in mutants_of(code, name, addresses)] for name in names]
    for mutants in per_kernel:
        rng.shuffle(mutants)
    elf = code.read_bytes()
    # Kernels are independent, so one file holds a mutant of each.
    for batch in [dict(filter(None, batch)) for batch in zip_longest(*per_kernel)][:args.per_kernel]:
        code.write_bytes(mutated(elf, list(batch.values())))
        static = check(args.wavegate, code, list(batch), "--only=static")
        for name, replayed in check(args.wavegate, code, list(batch), "--only=replay", *launch).items():
            counts["mutants"] += 1
            where = f"{code.name} {name} without {batch[name][0]:#x}"
            if not races(replayed):
                if races(static[name]):
                    print(f"on a path that replay did not take: {where}")
                continue
            counts["raced in replay"] += 1
            counts["reported"] += bool(races(replayed) & races(static[name]))
            if static[name]["verdict"] == "CLEAN":
                yield f"{where} is falsely clean"
            elif not races(replayed) & races(static[name]):
                print(f"not reported: {where}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavegate", default=str(HERE.parents[1] / "build/bin/wavegate"))
    parser.add_argument("--hipblaslt", type=Path, help="Debian's library, to mutate shipped kernels too")
    parser.add_argument("--shipped", type=int, default=20, help="kernels of the library for each target")
    parser.add_argument("--per-kernel", type=int, help="mutants of each kernel and target; default: all")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    counts: Counter[str] = Counter()
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        for target in COMPILED_TARGETS:
            code = compile_kernels(target, Path(folder))
            faults += run_file(code, sys.maxsize, ["--grid=1", "--block=256"], args, counts)
        for target in SHIPPED_TARGETS if args.hipblaslt else []:
            # Each round writes the file again, so the largest would be slow.
            libraries = sorted((path for path in args.hipblaslt.glob(f"TensileLibrary_*_{target}.co")
                                if path.stat().st_size < 1_000_000),
                               key=lambda path: (path.stat().st_size, path))
            code = unpack(random.Random(args.seed).choice(libraries[-5:]), Path(folder))
            faults += run_file(code, args.shipped, [], args, counts)
    if counts["reported"] < 0.98 * counts["raced in replay"]:
        faults.append("fewer than 98% of the races that replay found were reported")
    print(*(f"{what}: {count}" for what, count in counts.items()), *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
