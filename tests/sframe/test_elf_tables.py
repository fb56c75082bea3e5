"""elfvet_sframe_open_elf() gives the rows that `unwind dump` does, which other tests hold against LLVM."""

import pytest

from support.profilers import FIXTURES
from support.tools import CROSS, TEST_BUILD, run

NESTED_STATES = """
.cfi_startproc; nop; .cfi_remember_state; .cfi_def_cfa_offset 32; nop; .cfi_remember_state
.cfi_offset 3, -24
nop; .cfi_restore_state; nop; .cfi_remember_state; .cfi_undefined 3; .cfi_restore_state
nop; .cfi_restore_state; nop; .cfi_offset 16, -16
.cfi_remember_state; nop; .cfi_restore 16; ret; .cfi_endproc
"""


def compare(path):
    return run(TEST_BUILD / "tests/sframe/compare_eh_frame", path, check=False)


def rows_compared(path):
    result = compare(path)
    assert result.returncode == 0, result.stdout + result.stderr
    return int(result.stdout)


@pytest.mark.parametrize("prefix", ["", CROSS])
def test_c_library(prefix):
    assert rows_compared(run(f"{prefix}gcc", "-print-file-name=libc.so.6").stdout.strip()) > 10000


@pytest.mark.parametrize("index", ["--eh-frame-hdr", "--no-eh-frame-hdr"])
@pytest.mark.parametrize("name, triple", [
    ("x86-64", "x86_64"), ("aarch64", "aarch64"), ("aarch64", "aarch64_be"), ("s390x", "s390x")])
def test_unusual_rows(tmp_path, name, triple, index):
    run("llvm-mc-22", f"--triple={triple}", "--filetype=obj", FIXTURES / f"unusual-{name}.s",
        "-o", tmp_path / "o")
    run("ld.lld-22", "-shared", index, tmp_path / "o", "-o", tmp_path / "so")
    assert rows_compared(tmp_path / "so") >= 4


def test_nested_states(tmp_path):
    run("gcc", "-shared", "-nostdlib", "-x", "assembler", "-", "-o", tmp_path / "so", input=NESTED_STATES)
    assert rows_compared(tmp_path / "so") == 8


@pytest.mark.parametrize("flags, cause", [
    (["-c"], "not a linked ELF file"),
    (["-m32", "-shared", "-nostdlib"], "unsupported kind of SFrame table or machine"),
    (["-shared", "-nostdlib"], "neither SFrame nor .eh_frame describes any code"),
    (["-E"], "not a linked ELF file"),
])
def test_file_that_gives_no_table(tmp_path, flags, cause):
    run("gcc", *flags, "-x", "assembler-with-cpp", "-", "-o", tmp_path / "file", input="ret\n")
    assert compare(tmp_path / "file").stdout == f"{cause}\n"
