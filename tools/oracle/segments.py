"""Finds a link-time address in a 64-bit little-endian ELF file."""

import struct

PT_LOAD = 1


def file_offset(elf: bytes, address: int) -> int:
    (table,) = struct.unpack_from("<Q", elf, 32)
    entry_size, count = struct.unpack_from("<HH", elf, 54)
    for index in range(count):
        kind, _, offset, start, _, size = struct.unpack_from("<IIQQQQ", elf, table + index * entry_size)
        if kind == PT_LOAD and start <= address < start + size:
            return int(address - start + offset)
    raise ValueError(f"no segment holds {address:#x}")
