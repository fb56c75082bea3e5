"""The AArch64 decoder against LLVM: a sample of what `make sweep-decoder` checks, and addresses."""

import re

import pytest

from decoding import decode, pack_words
from llvm_comparison import compare, disagreements, totals
from support.assembler import llvm_mc
from support.tools import TEST_BUILD, run

# An odd stride visits every word once; this one spreads them evenly.
SAMPLE = (20261, 0x9E3779B1, 6_000_000)
# Too small for a sample to find: system instructions, indirect branches, PAuth and writes of FFR.
DENSE = [(0xD5000000, 1, 1 << 18), (0xD50B7000, 1, 1 << 12), (0xD52B7000, 1, 1 << 12),
         (0xDAC10000, 1, 1 << 16), *((0xD61F0000 + (opcode << 21), 1, 1 << 12) for opcode in range(16)),
         (0x25289000, 1, 1 << 9), (0x252C9000, 1, 1)]

LETTER_SIZES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
EXTENSIONS = {"uxtw": "u32", "sxtw": "s32"}
# Mnemonics whose size is not that of their registers. Zero is a size known only at run time.
FIXED_SIZES = {"ldpsw": 8, "ldg": 16, "stg": 16, "stzg": 16, "st2g": 32, "stz2g": 32, "ldgm": 0, "stgm": 0,
               "stzgm": 0, "ld64b": 64, "st64b": 64, "st64bv": 64, "st64bv0": 64}


@pytest.fixture(scope="module")
def rows():
    return compare(TEST_BUILD / "tests/isa/compare_llvm", [SAMPLE, *DENSE])


def test_registers_memory_and_flow_agree(rows):
    counts = totals(rows)
    assert disagreements(rows) == []
    assert sum(row.result == "valid" for row in rows) > 6000
    assert counts["invalid-accepted"] < counts["invalid"] / 1000


def list_length(registers):
    numbers = [int(number) for number in re.findall(r"[vz](\d+)\.", registers)]
    return (numbers[1] - numbers[0]) % 32 + 1 if " - " in registers else len(numbers) or 1


def scalable_size(mnemonic, registers):
    """The size, and whether it is in sixteenths of the vector length."""
    if mnemonic in ("ldr", "str"):
        return (64, False) if registers.startswith("zt0") else (2 if registers[0] == "p" else 16, True)
    if replicated := re.fullmatch(r"ld1r([qo]?)s?(.)", mnemonic):
        return {"q": 16, "o": 32, "": LETTER_SIZES[replicated[2]]}[replicated[1]], False
    element = LETTER_SIZES[re.search(r"\.(.)", registers)[1]]
    return 16 * list_length(registers) * LETTER_SIZES[mnemonic[-1]] // element, True


def structure_size(registers):
    lanes, letter = re.search(r"\.(\d*)(.)", registers).groups()
    return list_length(registers) * int(lanes or 1) * LETTER_SIZES[letter]


def plain_size(mnemonic, registers):
    if mnemonic in FIXED_SIZES:
        return FIXED_SIZES[mnemonic]
    last = registers.split(", ")[-1][0]
    if last in "wx" and mnemonic[-1] in "bhw" and mnemonic != "ldrab":
        return LETTER_SIZES[mnemonic[-1]]
    is_pair = "p" in re.sub(r"swp|^ldap(?=r|ur)", "", mnemonic)
    return LETTER_SIZES[last] * (2 if is_pair else 1)


def expected_size(mnemonic, registers):
    if re.match(r"[{ ]*[zp]", registers):
        return scalable_size(mnemonic, registers)
    if re.fullmatch(r"ld\dr", mnemonic):
        return structure_size(re.sub(r"\.\d+", ".", registers)), False
    return structure_size(registers) if registers[0] == "{" else plain_size(mnemonic, registers), False


def expected_address(address, after, vector_units):
    """The fields for text such as `[x1, w2, sxtw #3]` and what follows it."""
    base, *rest = address.split(", ")
    fields = {"base": base}
    for part in rest:
        if part.startswith("#"):
            fields["offset"] = int(part[1:]) * (vector_units if "mul vl" in rest else 1)
        elif re.fullmatch(r"[wx]\d+", part):
            fields["index"] = "x" + part[1:]
        elif modifier := re.fullmatch(r"(lsl|[su]xt.)(?: #(\d))?", part):
            fields |= {"index-extend": EXTENSIONS.get(modifier[1]), "index-shift": int(modifier[2] or 0)}
    if after:
        fields["writeback"] = base
        fields["imm"] = fields.get("offset") if after == "!" else int(after[3:]) if "#" in after else 0
    return fields


def expected_access(text):
    mnemonic, registers, address, after = re.fullmatch(r"(\S+) (.*), \[(.*?)\](.*)", text).groups()
    if re.search(r"z\d", address):
        return {"scattered": True, "base": None if address[0] == "z" else address.split(",")[0]}
    size, scaled = expected_size(mnemonic, registers)
    return {"size": size, "scaled": scaled} | expected_address(address, after, size // list_length(registers))


def decoded_access(record):
    fields = ("size", "base", "index", "index-extend", "index-shift", "offset", "writeback", "imm")
    kinds = {kind: kind in record.get("access", ()) for kind in ("scaled", "scattered")}
    return {name: record.get(name) for name in fields} | kinds


def without_blanks(fields):
    return {name: value for name, value in fields.items() if value}


def disassemble(words):
    source = "\n".join(" ".join(map(hex, word.to_bytes(4, "little"))) for word in words)
    lines = run(llvm_mc("aarch64"), "--disassemble", input=source).stdout.splitlines()
    return [" ".join(line.split("//")[0].split())
            for line in lines if line.startswith("\t") and ".text" not in line]


def test_sizes_and_addresses_agree_with_the_disassembly(rows, tmp_path):
    """One word of each load and store opcode that has an address operand."""
    words = [row.example for row in rows if row.result == "valid"]
    pairs = zip(disassemble(words), decode("aarch64", pack_words(words), tmp_path), strict=True)
    accesses = [(text, record) for text, record in pairs
                if ", [" in text and not re.match(r"r?prf|adr|cpy", text)]

    wrong = [f"{text}: {record}" for text, record in accesses
             if without_blanks(expected_access(text)) != without_blanks(decoded_access(record))]
    assert not wrong, "\n".join(wrong)
    assert len(accesses) > 1400
