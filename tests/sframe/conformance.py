"""Comparisons that need binutils 2.46.1 and the corpus, and so are not part of `make test`.

Run them with tests/sframe/conformance.
"""

import os
import random
from pathlib import Path

import pytest

from support.sframe import add_sframe, assert_rows_match_dwarf, elfvet_functions, findings, readelf_functions
from support.sframe_writer import (ABIS, PC_RELATIVE, SORTED, encode_table, file_with_table, linked_file,
                                   random_functions)
from support.tools import ROOT, run

FIXTURES = ROOT / "tests" / "sframe" / "fixtures"
TOOLS = f"{os.environ['ELFVET_BINUTILS']}/bin/x86_64-conda-linux-gnu-"
READELF = f"{TOOLS}readelf"
CORPUS = Path(os.environ["ELFVET_CORPUS"])

# How many functions versions 2 and 3 cannot express.
LIBRARIES = {
    ("x86-64", "amd64/usr/lib/x86_64-linux-gnu/libc.so.6"): (6, 4),
    ("x86-64", "amd64/usr/lib/x86_64-linux-gnu/libcrypto.so.3"): (92, 36),
    ("x86-64", "amd64/usr/lib/x86_64-linux-gnu/libLLVM.so.19.1"): (47, 0),
    ("aarch64", "arm64/usr/lib/aarch64-linux-gnu/libc.so.6"): (8, 0),
    ("aarch64", "arm64/usr/lib/aarch64-linux-gnu/libcrypto.so.3"): (0, 0),
    ("aarch64", "arm64/usr/lib/aarch64-linux-gnu/libLLVM.so.19.1"): (8, 0),
}


@pytest.mark.parametrize("linked", [False, True], ids=["object", "linked"])
@pytest.mark.parametrize("source", ["shapes.c", "walk.c", "unusual-x86-64.s"])
def test_output_of_binutils_reads_as_readelf_shows(tmp_path, source, linked):
    assembly = FIXTURES / source
    if source.endswith(".c"):
        assembly = tmp_path / "a.s"
        run("gcc", "-O2", "-fPIC", "-S", "-I", ROOT / "include", FIXTURES / source, "-o", assembly)
    path = tmp_path / "a.o"
    run(f"{TOOLS}as", "--gsframe", assembly, "-o", path)
    if linked:
        path = tmp_path / "a.so"
        run(f"{TOOLS}ld", "-shared", tmp_path / "a.o", "-o", path)
    functions = elfvet_functions(path)
    assert len(functions) >= 6
    assert functions == readelf_functions(path, "x86-64", READELF)
    assert findings(path) == []


def test_check_finds_the_linkers_wrong_row_for_plt_got(tmp_path):
    code = "f: .cfi_startproc\nmov g@GOTPCREL(%rip), %rax\njmp g@PLT\n.cfi_endproc\n"
    run(f"{TOOLS}as", "--gsframe", "-o", tmp_path / "a.o", input=code)
    run(f"{TOOLS}ld", "-shared", tmp_path / "a.o", "-o", tmp_path / "a.so")
    assert [finding["message"] for finding in findings(tmp_path / "a.so")] == \
        ["SFrame says cfa=sp+16 ra=[cfa-8]; but .eh_frame says cfa=sp+8 ra=[cfa-8]"]


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("version", [2, 3])
def test_the_tests_own_tables_read_as_meant(tmp_path, abi, version):
    functions = random_functions(random.Random(abi), abi, version, 300)
    path = file_with_table(tmp_path, encode_table(functions, abi, version, SORTED | PC_RELATIVE), abi)
    assert readelf_functions(path, ABIS[abi].machine, READELF) == functions


def assert_readelf_sees_the_dwarf_rows(original, machine, version):
    copy, left_out = add_sframe(original, version)
    starts = {int(function["start"], 16) for function in left_out}
    assert assert_rows_match_dwarf(readelf_functions(copy, machine, READELF), original, machine, starts) > 0
    assert findings(copy) == []
    copy.unlink()
    return len(left_out)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("machine", ["x86-64", "aarch64", "s390x"])
def test_unusual_frames(tmp_path, machine, version):
    original = linked_file(tmp_path, (FIXTURES / f"unusual-{machine}.s").read_text(), machine)
    assert_readelf_sees_the_dwarf_rows(original, machine, version)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("machine, path", LIBRARIES)
def test_corpus(tmp_path, machine, path, version):
    (tmp_path / "library").symlink_to(CORPUS / path)
    left_out = assert_readelf_sees_the_dwarf_rows(tmp_path / "library", machine, version)
    assert left_out <= LIBRARIES[machine, path][version - 2]


def test_newest_strip_keeps_the_table(tmp_path):
    run("gcc", FIXTURES / "busy.c", "-o", tmp_path / "a")
    copy, _ = add_sframe(tmp_path / "a")
    assert run(f"{TOOLS}strip", copy, "-o", tmp_path / "stripped").stderr == ""
    run(tmp_path / "stripped")
    assert elfvet_functions(tmp_path / "stripped") == elfvet_functions(copy)
