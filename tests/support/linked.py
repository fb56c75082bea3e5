"""Links small files for any machine with lld, and changes their headers."""

import struct

from support.tools import run

PT_LOAD, PT_DYNAMIC, PT_GNU_RELRO = 1, 2, 0x6474E552
START = "void _start(void) { __builtin_trap(); }"
ANDROID_NOTE = r'asm(".section .note.android.ident,\"a\",%note; .balign 4; .long 8, 4, 1; ' \
    r'.asciz \"Android\"; .long 30; .text");'


def link(path, *options, source=START, target="aarch64-linux-gnu"):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("clang-22", f"--target={target}", "-fuse-ld=lld", "-nostdlib", "-O2", "-w", "-fPIC", "-o", path,
        *options, "-x", "c", "-", input=source)
    return path


def library(path, *options, **keywords):
    return link(path, "-shared", f"-Wl,-soname,{path.name}", *options, **keywords)


def patch_segment(path, kind, field, value):
    """Changes the first program header of a type, in a little-endian 64-bit file."""
    offsets = {"offset": 8, "address": 16, "file_size": 32}
    data = bytearray(path.read_bytes())
    [table], [count] = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    header = next(at for at in range(table, table + 56 * count, 56) if struct.unpack_from("<I", data,
                                                                                          at)[0] == kind)
    struct.pack_into("<Q", data, header + offsets[field], value)
    path.write_bytes(data)
