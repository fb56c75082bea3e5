"""Objects of other machines, and in the compact CREL form, read like what the linker makes of them."""

import re
import struct

import pytest

from support.dwarfdump import llvm_entries
from support.rewrites import patched_copy, sections
from support.tools import ROOT, elfvet, elfvet_json, run

SOURCE = """
    int use(void *, int);
    int first(int n) { char buffer[3000]; return n ? use(buffer, n) + use(first, n) : 0; }
    int second(int n) { while (use(0, n)) n += first(n); return n; }
    int third(int n) { return use(__builtin_alloca(n), second(n)) + 1; }
"""
TARGETS = ["riscv64", "riscv32", "powerpc64le", "powerpc", "loongarch64", "i386", "mips64el", "mips", "s390x"]
CREL = "-Wa,--crel,--allow-experimental-crel"


def compile_for(target, output, *flags):
    run("clang-22", f"--target={target}-linux-gnu", "-Os", "-fPIC", "-w", "-fintegrated-as", *flags,
        "-c", "-xc", "-", "-o", output, input=SOURCE)
    return output


def tables(path):
    """The name, size and rows of each function, with addresses counted from its start."""
    return [
        (entry["name"], int(entry["end"], 16) - start,
         [{**row, "address": int(row["address"], 16) - start} for row in entry["rows"]])
        for entry in elfvet_json("unwind", "dump", path, status=0)["functions"]
        for start in [int(entry["start"], 16)]
    ]


@pytest.mark.parametrize("target, flags", [
    *((target, "-fasynchronous-unwind-tables") for target in TARGETS),
    ("loongarch64", "-fasynchronous-unwind-tables -mrelax"),
    ("armv7", "-g"),
    ("i386", "-g -gz=zlib -fno-asynchronous-unwind-tables"),
    ("riscv64", f"-g -fno-asynchronous-unwind-tables -fno-unwind-tables {CREL}"),
])
def test_unwind_tables_of_other_machines(tmp_path, target, flags):
    compiled = compile_for(target, tmp_path / "a.o", *flags.split())
    run("ld.lld-22", "-shared", "--no-relax", compiled, "-o", tmp_path / "a.so")
    assert [name for name, *_ in tables(compiled)] == ["first", "second", "third"]
    assert tables(compiled) == tables(tmp_path / "a.so")


def test_a_register_window_of_sparc(tmp_path):
    compiled = compile_for("sparc64", tmp_path / "a.o", "-fasynchronous-unwind-tables")
    assert [name for name, *_ in tables(compiled)] == ["first", "second", "third"]
    theirs = re.findall(r"=\[CFA(?:\+(\d+))?\]", next(llvm_entries(compiled)).rows[-1][1])
    last_row = elfvet("unwind", "dump", compiled, "--function", "first", status=0).stdout.split("  0x")[-1]
    assert len(theirs) >= 15
    assert re.findall(r"=\[cfa\+(\d+)\]", last_row) == [offset or "0" for offset in theirs]


def test_an_unknown_relocation_in_a_table_is_named(tmp_path):
    compiled = compile_for("riscv64", tmp_path / "a.o", "-fasynchronous-unwind-tables")
    first_type = sections(compiled)[".rela.eh_frame"].offset + 8
    changed = patched_copy(compiled, {first_type: struct.pack("<I", 250)})
    assert "type 250" in elfvet("unwind", "dump", changed, status=2).stderr


@pytest.mark.parametrize("target, protection", [
    ("aarch64", "-mbranch-protection=standard"), ("aarch64", "-w"), ("x86_64", "-fcf-protection"),
])
def test_crel_gives_the_same_audit(tmp_path, target, protection):
    def audit(*flags):
        run("clang-22", f"--target={target}-linux-gnu", "-O2", "-g", "-w", "-fPIC", "-ffunction-sections",
            protection, *flags, "-c", ROOT / "tests/support/fixtures/shapes.cc", "-o", tmp_path / "a.o")
        return elfvet_json("audit", tmp_path / "a.o", "--require", "pac-ret,bti,ibt,stack-clash")

    assert audit() == audit(CREL)
    assert "CREL" in run("llvm-readelf-22", "-S", tmp_path / "a.o").stdout


def test_crel_that_is_cut_short_is_an_error(tmp_path):
    compiled = compile_for("aarch64", tmp_path / "a.o", CREL)
    start = sections(compiled)[".crel.text"].offset
    changed = patched_copy(compiled, {start: bytes([compiled.read_bytes()[start] + 8])})  # one more entry
    assert "cut short" in elfvet("audit", changed, status=2).stderr
