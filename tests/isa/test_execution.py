"""Runs random instructions under QEMU, and requires the registers to end as their records say."""

import operator
import random
import re
import struct
from collections import Counter

import pytest

from decoding import decode, pack_words
from support.assembler import assemble
from support.tools import run

OPERATORS = {"add": operator.add, "sub": operator.sub, "and": operator.and_, "or": operator.or_,
             "xor": operator.xor, "multiply": operator.mul}
MODELLED = {*OPERATORS, "copy", "constant", "insert", "shift-right", "select"}
CASES_PER_OP = 300


class AArch64:
    name = "aarch64"
    registers = [f"x{number}" for number in range(31)]
    load = "ldr {reg}, [sp, #{offset}]"
    store = "str {reg}, [sp, #{offset}]"
    compare = "cmp x0, x1"
    advance = "add sp, sp, #256"
    start = "adrp x0, states; add sp, x0, :lo12:states"
    finish = """mov x0, 1; adrp x1, states; add x1, x1, :lo12:states; ldr x2, ={size}; mov x8, 64; svc 0
                mov x0, 0; mov x8, 93; svc 0"""

    @staticmethod
    def random_code(rng):
        """Words of the two integer data-processing groups. Half have no shift, or multiply alone."""
        def word():
            group, width = rng.choice([(0b100, 3), (0b0101, 4), (0b1101, 4)])
            value = rng.getrandbits(32) & ~((1 << width) - 1 << 29 - width) | group << 29 - width
            return rng.choice([value, value, value & ~0xE0FC00, value & ~0xE08000 | 0x7C00])
        return pack_words(word() for _ in range(40_000))

    @staticmethod
    def can_run(encoding):
        """Not addg, subg, addpt or subpt, which also change a pointer's tag."""
        word = int.from_bytes(encoding, "little")
        return word & 0x1F800000 != 0x11800000 and word & 0x1FE00000 != 0x1A000000


class X86:
    name = "x86_64"
    registers = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", *(f"r{number}" for number in range(8, 16))]
    load = "mov {offset}(%rsp), %{reg}"
    store = "mov %{reg}, {offset}(%rsp)"
    compare = "cmp %rbx, %rax"
    advance = "add $256, %rsp"
    start = "lea states(%rip), %rsp"
    finish = """mov $1, %edi; lea states(%rip), %rsi; mov ${size}, %edx; mov $1, %eax; syscall
                mov $0, %edi; mov $60, %eax; syscall"""

    @staticmethod
    def random_code(rng):
        """Random bytes, with more REX prefixes and two-byte opcodes than chance would give."""
        prefixes = [b"", b"\x48", b"\x4d", b"\x41", b"\x0f", b"\x48\x0f"]
        return b"".join(rng.choice(prefixes) + rng.randbytes(2) for _ in range(60_000))

    @staticmethod
    def can_run(encoding):
        """QEMU obeys a REX prefix that another prefix follows, which processors ignore."""
        return not re.search(rb"[\x40-\x4f][\x26\x2e\x36\x3e\x40-\x4f\x64-\x67\xf2\xf3]", encoding)


def signed(value, bits):
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def extend(value, kind):
    if not kind:
        return value
    return signed(value, int(kind[1:])) if kind[0] == "s" else value & (1 << int(kind[1:])) - 1


def holds(condition, left, right):
    if condition in ("lt", "le", "gt", "ge"):
        left, right = signed(left, 64), signed(right, 64)
    name = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}.get(condition, condition)
    return getattr(operator, name)(left, right)


def result(record, before, compared):
    """What insn.h says of each operation, before the result is cut to its width."""
    src, src2 = before.get(record.get("src"), 0), before.get(record.get("src2"), 0)
    op, shift, immediate = record["op"], record.get("shift", 0), record.get("imm", 0)
    if op in OPERATORS:
        return OPERATORS[op](src, (extend(src2, record.get("extend")) << shift) + immediate)
    if op == "select":
        return src if holds(record["cond"], *compared) else src2
    return {"copy": extend(src, record.get("extend")) << shift,
            "constant": immediate,
            "insert": src & ~(0xFFFF << shift) | immediate << shift,
            "shift-right": src >> shift & immediate}[op]


def is_modelled(record, machine):
    used = record.get("reads", set()) | record.get("writes", set())
    return (record.get("op") in MODELLED and "access" not in record and used <= set(machine.registers)
            and (record["op"] != "select" or "cond" in record))


def choose_cases(machine, rng, folder):
    """The bytes and record of up to CASES_PER_OP instructions of each operation."""
    code = machine.random_code(rng)
    records = decode(machine.name, code, folder)
    counts = Counter()
    for record in records:
        offset = record["address"] - records[0]["address"]
        encoding = code[offset:offset + record["length"]]
        if is_modelled(record, machine) and counts[record["op"]] < CASES_PER_OP and machine.can_run(encoding):
            counts[record["op"]] += 1
            yield encoding, record


def program(machine, encodings):
    """Each instruction takes its registers from 256 bytes of `states`, and puts them back."""
    def transfer(template):
        return [template.format(reg=reg, offset=8 * number) for number, reg in enumerate(machine.registers)]

    lines = [".globl _start", "_start:", machine.start]
    for encoding in encodings:
        lines += [*transfer(machine.load), machine.compare, f".byte {', '.join(map(str, encoding))}",
                  *transfer(machine.store), machine.advance]
    lines += [machine.finish.format(size=256 * len(encodings)), ".data", ".balign 16",
              'states: .incbin "states"']
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("machine", [AArch64, X86], ids=lambda machine: machine.name)
def test_operations_compute_what_the_processor_does(machine, tmp_path):
    rng = random.Random(1)
    cases = list(choose_cases(machine, rng, tmp_path))
    states = rng.randbytes(256 * len(cases))
    (tmp_path / "states").write_bytes(states)
    source = program(machine, [encoding for encoding, _ in cases])
    assemble(tmp_path / "program.o", source, machine.name, ["-I", tmp_path])
    run("ld.lld-22", "program.o", "-o", "program", cwd=tmp_path)
    output = run(f"qemu-{machine.name}", "-cpu", "max", tmp_path / "program", text=False).stdout

    assert {record["op"] for _, record in cases} >= MODELLED - {"insert"}
    snapshots = zip(struct.iter_unpack("<32Q", states), struct.iter_unpack("<32Q", output), strict=True)
    for (encoding, record), (before, after) in zip(cases, snapshots):
        expected = dict(zip(machine.registers, before))
        if "dst" in record:
            expected[record["dst"]] = result(record, expected, before[:2]) % (1 << 8 * record["width"])
        assert dict(zip(machine.registers, after)) == expected, f"{encoding.hex()}: {record}"
