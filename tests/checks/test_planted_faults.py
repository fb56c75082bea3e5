"""Turns each authentication and each needed landing pad of compiled code into a nop. All must be found."""

import re

import pytest

from support.cases import audit_file, located
from support.tools import CLANG_AARCH64, CROSS, ROOT, run

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"
NOPS = {"aarch64": bytes.fromhex("1f2003d5"), "x86_64": bytes.fromhex("0f1f4000")}
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
ARM = "-mbranch-protection=standard"
CLANG = " ".join(CLANG_AARCH64)

AARCH64_BUILDS = [
    f"{CROSS}gcc {ARM} -x c++ -O0",
    f"{CROSS}gcc {ARM} -x c++ -O2 -freorder-blocks-and-partition",
    f"{CROSS}gcc {ARM} -Os {NO_TABLES}",
    f"{CLANG} {ARM} -x c++ -O0",
    f"{CLANG} {ARM} -x c++ -O2",
    f"{CLANG} {ARM} -Oz {NO_TABLES}",
]
X86_BUILDS = [
    "gcc -fcf-protection -x c++ -O0",
    "gcc -fcf-protection -x c++ -O2 -mcet-switch",
    "clang-22 -fcf-protection -x c++ -O2 -fno-plt",
]


def disassemble(path):
    """(address, mnemonic) for each instruction of .text. GNU ld makes the address the file offset."""
    listing = run("llvm-objdump-22", "-d", "-j", ".text", "--no-show-raw-insn", path).stdout
    lines = re.findall(r"^ +([0-9a-f]+):\s+(\S+)", listing, re.MULTILINE)
    return [(int(address, 16), name) for address, name in lines]


def build(command, folder):
    run(command.split(), "-shared", "-fPIC", "-nostdlib", "-s", SOURCE, "-o", folder / "good.so")
    return folder / "good.so"


def new_findings(path, addresses, machine):
    data = bytearray(path.read_bytes())
    for address in addresses:
        data[address:address + 4] = NOPS[machine]
    planted = path.with_name("planted.so")
    planted.write_bytes(data)
    checks = ("--checks", "pac-ret,bti,ibt")
    return located(audit_file(planted, *checks)) - located(audit_file(path, *checks))


@pytest.mark.parametrize("command", AARCH64_BUILDS)
def test_every_missing_authentication_is_found(command, tmp_path):
    library = build(command, tmp_path)
    insns = disassemble(library)
    planted = [address for address, name in insns if name == "autiasp"]
    rules = {"ret": "pac-ret/unprotected-return", "b": "pac-ret/unprotected-tail-call",
             "br": "pac-ret/unprotected-tail-call"}
    exits = [(address, rules[name]) for address, name in insns if name in rules]
    expected = {next(exit for exit in exits if exit[0] > address) for address in planted}
    assert len(planted) >= 10
    assert new_findings(library, planted, "aarch64") == expected


@pytest.mark.parametrize("command", AARCH64_BUILDS + X86_BUILDS)
def test_every_missing_pad_is_found(command, tmp_path):
    machine, rule = ("aarch64", "bti/missing-pad") if ARM in command else ("x86_64", "ibt/missing-pad")
    library = build(command, tmp_path)
    planted = [address for address, name in disassemble(library) if name in ("bti", "endbr64")]
    assert len(planted) >= 5
    assert new_findings(library, planted, machine) == {(address, rule) for address in planted}
