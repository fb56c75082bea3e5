"""Assembles SFrame tables of every form from the specification, and puts them into linked files."""

import struct
from collections import namedtuple

from support.assembler import assemble
from support.sframe import MACHINES, OUTERMOST, X86_RA, Function, Row
from support.tools import run

SORTED, PC_RELATIVE = 1, 4
CODE_ADDRESS, TABLE_ADDRESS = 0x10000, 0x400000
Abi = namedtuple("Abi", "number order triple machine")
ABIS = {
    "aarch64-be": Abi(1, ">", "aarch64_be-linux-gnu", "aarch64"),
    "aarch64": Abi(2, "<", "aarch64-linux-gnu", "aarch64"),
    "x86-64": Abi(3, "<", "x86_64-linux-gnu", "x86-64"),
    "s390x": Abi(4, ">", "s390x-linux-gnu", "s390x"),
}
STUB_SIZE = 16


def is_plain(row, abi):
    saved = all(rule is None or rule[0] == "cfa" for rule in (row.ra, row.fp))
    return row == OUTERMOST or (row.cfa[0] in ("sp", "fp") and not row.cfa[2] and saved
                                and (abi != "x86-64" or row.ra == X86_RA))


def cfa_word(row, abi):
    return (row.cfa[1] - 160) // 8 if abi == "s390x" else row.cfa[1]


def plain_words(row, abi):
    def word(rule):
        return 0 if rule is None else rule[1] if rule[0] == "cfa" else rule[0] * 2 + 1

    words = [cfa_word(row, abi)]
    if abi != "x86-64" and (row.ra or row.fp):
        words.append(word(row.ra))
    return words + ([word(row.fp)] if row.fp else [])


def flexible_words(row, abi):
    def pair(register, offset, loads):
        machine = MACHINES[ABIS[abi].machine]
        number = {"sp": machine.sp, "fp": machine.fp, "cfa": 0}.get(register, register)
        return [number << 3 | loads << 1 | (register != "cfa"), offset]

    usual_ra = row.ra == (X86_RA if abi == "x86-64" else None)
    ra = pair(*row.ra) if not usual_ra else [0] if row.fp else []
    return pair(row.cfa[0], cfa_word(row, abi), row.cfa[2]) + ra + (pair(*row.fp) if row.fp else [])


def encode_rows(function, abi, flexible, offset_size):
    order = ABIS[abi].order
    data = b""
    for offset, row in function.rows:
        words = [] if row == OUTERMOST else (flexible_words if flexible else plain_words)(row, abi)
        size = sum(any(not -limit <= word < limit for word in words) for limit in (1 << 7, 1 << 15))
        info = row.signed << 7 | size << 5 | len(words) << 1 | (bool(words) and row.cfa[0] == "sp")
        data += struct.pack(f"{order}{'BHI'[offset_size]}B{len(words)}{'bhi'[size]}", offset, info, *words)
    return data


def encode_table(functions, abi="x86-64", version=3, flags=SORTED | PC_RELATIVE, address=TABLE_ADDRESS,
                 auxiliary=b"", gap=0):
    """`gap` bytes come before the function records, and again before the rows."""
    order = ABIS[abi].order
    records = rows = b""
    for function in functions:
        flexible = version == 3 and not all(is_plain(row, abi) for _, row in function.rows)
        offset_size = (function.size > 0xff) + (function.size > 0xffff)
        info = function.signal << 7 | function.b_key << 5 | function.repeats << 4 | offset_size
        repeat_size = STUB_SIZE * function.repeats
        field = address + 28 + len(auxiliary) + gap + len(records)
        start = function.start - (field if flags & PC_RELATIVE else address)
        if version == 3:
            records += struct.pack(f"{order}qII", start, function.size, len(rows))
            rows += struct.pack(f"{order}HBBB", len(function.rows), info, flexible, repeat_size)
        else:
            records += struct.pack(f"{order}iIIIB", start, function.size, len(rows), len(function.rows), info)
            records += struct.pack("Bxx", repeat_size) if version == 2 else b""
        rows += encode_rows(function, abi, flexible, offset_size)
    header = struct.pack(f"{order}HBBBbbBIIIII", 0xdee2, version, flags, ABIS[abi].number, 0,
                         -8 if abi == "x86-64" else 0, len(auxiliary), len(functions),
                         sum(len(function.rows) for function in functions), len(rows), gap,
                         2 * gap + len(records))
    return header + auxiliary + bytes(gap) + records + bytes(gap) + rows


def random_row(random, abi, version, flexible):
    def offset():
        return 8 * random.randint(1, random.choice([15, 4000, 100000]))

    def saved():
        if flexible and random.random() < 0.5:
            return random.choice([1, 3, 10]), offset(), random.random() < 0.5
        if abi == "s390x" and version == 2 and random.random() < 0.3:
            return random.randint(16, 31), 0, False
        return random.choice([None, ("cfa", -offset(), True)])

    if version > 1 and random.random() < 0.05:
        return OUTERMOST
    cfa = (random.choice(["sp", "fp", 10] if flexible else ["sp", "fp"]), 160 * (abi == "s390x") + offset(),
           flexible and random.random() < 0.5)
    ra = (flexible and saved() or X86_RA) if abi == "x86-64" else saved()
    fp = saved() if ra or flexible or abi == "s390x" else None
    return Row(cfa, ra, fp, abi.startswith("aarch64") and random.random() < 0.5)


def random_functions(random, abi, version, count):
    functions, start = [], CODE_ADDRESS
    for _ in range(count):
        repeats = random.random() < 0.1
        size = STUB_SIZE * 3 if repeats else random.randint(1, random.choice([20, 255, 3000, 100000]))
        span = STUB_SIZE if repeats else size
        offsets = sorted({0, *(random.randrange(span) for _ in range(random.randrange(8)))})
        flexible = version == 3 and random.random() < 0.3
        rows = [(offset, random_row(random, abi, version, flexible)) for offset in offsets]
        functions.append(Function(start, size, rows, repeats, version == 3 and random.random() < 0.1,
                                  abi.startswith("aarch64") and random.random() < 0.3))
        start += size + random.choice([0, 0, 1, 12, 300])
    return functions


def linked_file(folder, source, abi="x86-64", link=("-shared",)):
    assemble(folder / "a.o", source, ABIS[abi].triple)
    run("ld.lld-22", *link, folder / "a.o", "-o", folder / "linked")
    return folder / "linked"


def file_with_table(folder, table, abi="x86-64", code=".skip 64"):
    """An executable with `code` at CODE_ADDRESS and `table` at TABLE_ADDRESS."""
    (folder / "table").write_bytes(table)
    (folder / "script").write_text(f"SECTIONS {{ .text {CODE_ADDRESS} : {{ *(.text) }} "
                                   f".sframe {TABLE_ADDRESS} : {{ *(.table) }} }}")
    return linked_file(folder, f'{code}\n.section .table,"a"\n.incbin "{folder / "table"}"\n', abi,
                       ["-e", "0", "-T", folder / "script"])
