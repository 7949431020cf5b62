"""Writes the archives and the split libraries of ROCm's packages."""
import ctypes
import struct
import subprocess

import msgpack


def zstd(plain):
    packed = ctypes.create_string_buffer(len(plain) + 1024)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(packed, len(packed), plain, len(plain), 3)
    return packed.raw[:size]


def kpack(path, members, packed=True, edit=lambda table: None):
    """Writes an archive as ROCm's rocm-kpack lays it out. `members` has the code by binary and target."""
    table = {"format_version": 1, "compression_scheme": "zstd-per-kernel" if packed else "none", "toc": {}}
    body, blobs = struct.pack("<I", len(members)) * packed, []
    for ordinal, ((binary, target), code) in enumerate(members.items()):
        table["toc"].setdefault(binary, {})[target] = {"ordinal": ordinal, "original_size": len(code)}
        blobs.append({"offset": 64 + len(body), "size": len(code)})
        body += struct.pack("<I", len(zstd(code))) + zstd(code) if packed else code
    table |= {"zstd_offset": 64, "zstd_size": len(body)} if packed else {"blobs": blobs}
    edit(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    header = struct.pack("<4sIQ", b"KPAK", 1, 64 + len(body)).ljust(64, b"\0")
    path.write_bytes(header + body + msgpack.packb(table))
    return path


def split_library(path, reference):
    """A host library whose .hip_fatbin has been emptied."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = '.text\nnop\n.section .hip_fatbin,"a",@nobits\n.zero 64\n'
    if reference:
        text += f'.section .rocm_kpack_ref,"a"\n.byte {",".join(map(str, msgpack.packb(reference)))}\n'
    subprocess.run(["clang-22", "-shared", "-nostdlib", "-fuse-ld=lld", "-x", "assembler", "-", "-o", path],
                   input=text, text=True, check=True)
    return path
