"""The rows agree with llvm-dwarfdump's, in every form that a table can take."""

import random

import pytest

from support.assembler import assemble
from support.dwarfdump import elfvet_functions, llvm_functions
from support.tools import CROSS, ELFVET, elfvet, elfvet_json, run
from support.unwind import compile_shapes, function, library, link


def rows_of(path):
    return sorted(elfvet_functions(ELFVET, path))


def assert_agrees(path, section=".eh_frame"):
    expected = sorted(llvm_functions(path, section))
    assert len(expected) >= 10
    assert rows_of(path) == expected


def named_rows(path):
    """What must be the same in an object and in the library made from it."""
    return {entry["name"]: [{**row, "address": None} for row in entry["rows"]]
            for entry in elfvet_json("unwind", "dump", path)["functions"]}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc-a64", "-O2 -mbranch-protection=standard -fstack-clash-protection"),
    ("gcc-a64", "-Os -mbranch-protection=pac-ret+b-key -ffunction-sections"),
    # Not pac-ret+pc: llvm-dwarfdump 22 shows its second flip as no change. See test_signing_states.
    ("clang-a64", "-O2 -mbranch-protection=pac-ret"),
    ("clang-a64", "-O1 -mbig-endian -mbranch-protection=standard"),
    ("gcc-x86", "-O2 -ffunction-sections"),
    ("clang-x86", "-O2 -fstack-clash-protection"),
])
def test_compiled_code(tmp_path, compiler, flags):
    shapes = compile_shapes(tmp_path, compiler, flags)
    linked = link(tmp_path / "shapes.so", shapes)
    assert_agrees(linked)
    assert named_rows(shapes) == named_rows(linked)


def random_directive(generator, registers, depth):
    register, other = generator.choice(registers), generator.choice(registers)
    offset = 8 * generator.randint(-40, 4000)
    return generator.choice([
        f".cfi_offset {register},{-offset}", f".cfi_val_offset {register},{-offset}",
        f".cfi_restore {register}", f".cfi_same_value {register}", f".cfi_undefined {register}",
        f".cfi_register {register},{other}", f".cfi_def_cfa {register},{abs(offset)}",
        f".cfi_def_cfa_register {register}", f".cfi_def_cfa_offset {abs(offset)}",
        f".cfi_escape 0x13,{generator.randint(0, 127)}",  # def_cfa_offset_sf
        f".cfi_escape 0x10,{register},5,0x73,{generator.randint(0, 127)},0x06,0x35,0x22",  # expression
        f".cfi_escape 0x16,{register},4,0x0b,{generator.randint(0, 255)},0x80,0x1f",  # val_expression
        ".cfi_remember_state", ".cfi_restore_state" if depth else ".cfi_remember_state",
        f".skip {4 * generator.choice([1, 1, 2, 70, 300])}", ".skip 4", ".skip 4",
    ])


@pytest.mark.parametrize("machine, registers", [("a64", [*range(32), 72, 79]), ("x86", [*range(17)])])
def test_random_programs(tmp_path, machine, registers):
    generator = random.Random(machine)
    source = function("far", ".skip 70000; .cfi_def_cfa_offset 32; .skip 300000; .cfi_offset 3,-16; .skip 4")
    for number in range(300):
        lines, depth = [], 0
        for _ in range(generator.randint(0, 60)):
            flips = machine == "a64" and generator.random() < 0.1
            lines.append(".cfi_negate_ra_state" if flips else random_directive(generator, registers, depth))
            depth += (lines[-1] == ".cfi_remember_state") - (lines[-1] == ".cfi_restore_state")
        source += function(f"f{number}", "\n".join([*lines, ".skip 4"]))
    assert_agrees(library(tmp_path / "random.so", source, machine=machine))


@pytest.fixture(scope="module", name="plain")
def plain_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return link(folder / "shapes.so", compile_shapes(folder, "gcc-a64", "-O2 -g"))


@pytest.mark.parametrize("linker", ["ld.lld-22", f"{CROSS}ld"])
def test_without_section_headers(tmp_path, plain, linker):
    run(linker, "-shared", "--eh-frame-hdr", "-o", tmp_path / "whole", plain.with_suffix(".o"))
    run("llvm-objcopy-22", "--strip-sections", tmp_path / "whole", tmp_path / "bare")
    assert_agrees(tmp_path / "whole")
    assert rows_of(tmp_path / "bare") == rows_of(tmp_path / "whole")


def debug_frame_source(count):
    body = "nop; .cfi_def_cfa_offset {}; .cfi_negate_ra_state; nop; .cfi_offset 30,-8; ret"
    return ".cfi_sections .debug_frame\n" + "".join(
        f'.section .text.f{number},"ax"\n' + function(f"f{number}", body.format(16 * number))
        for number in range(count))


@pytest.mark.parametrize("options", [["--dwarf-version=2"], ["--dwarf-version=3"], ["--dwarf-version=5"],
                                     ["--dwarf-version=5", "--dwarf64"]])
def test_debug_frame(tmp_path, options):
    assemble(tmp_path / "a.o", debug_frame_source(12), options=options)
    linked = link(tmp_path / "a.so", tmp_path / "a.o")
    assert_agrees(linked, ".debug_frame")
    assert named_rows(tmp_path / "a.o") == named_rows(linked)


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_debug_frame(tmp_path, method):
    linked = library(tmp_path / "a.so", debug_frame_source(40))
    for path in (linked, linked.with_suffix(".o")):
        run("llvm-objcopy-22", f"--compress-debug-sections={method}", path, tmp_path / "packed")
        assert len(named_rows(path)) == 40
        assert named_rows(tmp_path / "packed") == named_rows(path)


def test_discarded_code_has_no_rows(tmp_path):
    assemble(tmp_path / "a.o", debug_frame_source(5))
    run("ld.lld-22", "--gc-sections", "-e", "f3", "-o", tmp_path / "a", tmp_path / "a.o")
    assert list(named_rows(tmp_path / "a")) == ["f3"]


def test_code_in_both_sections_is_listed_once(tmp_path):
    both = library(tmp_path / "a.so", ".cfi_sections .eh_frame,.debug_frame\n" + function("f", "ret"))
    assert [entry["table"] for entry in elfvet_json("unwind", "dump", both)["functions"]] == [".eh_frame"]


def test_other_machines_have_numbered_registers(tmp_path):
    source = function("f", "push %ebp; .cfi_def_cfa_offset 8; .cfi_offset %ebp,-8; ret")
    output = elfvet("unwind", "dump", library(tmp_path / "a.so", source, machine="i686-linux-gnu")).stdout
    assert output.splitlines()[2].split()[1:] == ["+1", "cfa=reg4+8", "reg5=[cfa-8]", "reg8=[cfa-4]"]


@pytest.mark.parametrize("body, states", [
    (".cfi_negate_ra_state; nop; .cfi_remember_state; .cfi_negate_ra_state; nop; .cfi_restore_state; nop",
     ["signed", "unsigned", "signed"]),
    ("nop; .cfi_negate_ra_state_with_pc; nop; .cfi_remember_state; .cfi_negate_ra_state_with_pc; nop;"
     ".cfi_restore_state; nop", ["unsigned", "signed-with-pc(+4)", "unsigned", "signed-with-pc(+4)"]),
    (".cfi_escape 0x2b,1,0; nop; .cfi_escape 0x2b,1,0; nop; .cfi_escape 0x2b,2,0x7c; nop;"
     ".cfi_escape 0x2b,0,0; nop", ["signed", "signed", "signed-with-pc(+4)", "unsigned"]),
    (".cfi_escape 0x16,34,1,0x31; nop; .cfi_escape 0x16,34,1,0x30; nop; .cfi_escape 0x16,34,2,0x8f,0; nop",
     ["signed", "unsigned", "computed"]),
    (".cfi_negate_ra_state; nop; .cfi_restore 34; nop", ["signed", "unsigned"]),
], ids=["remembered", "with-pc", "set", "register-rule", "restored"])
def test_signing_states(tmp_path, body, states):
    lines = elfvet("unwind", "dump", assemble(tmp_path / "a.o", function("f", body))).stdout.splitlines()
    assert [line.split()[2] for line in lines if line.startswith("  0x")] == states


def test_new_register_after_an_expression_keeps_the_offset(tmp_path):
    """libgcrypt relies on this. libgcc and readelf agree; llvm-dwarfdump 22 drops the offset."""
    body = ".cfi_def_cfa rax,56; nop; .cfi_escape 0x0f,3,0x77,8,0x06; nop; .cfi_def_cfa_register rsp; ret"
    path = assemble(tmp_path / "a.o", function("f", body), "x86")
    assert named_rows(path)["f"][-1]["cfa"] == {"register": "sp", "offset": 56}
    assert run("readelf", "--debug-dump=frames-interp", path).stdout.split()[-2] == "rsp+56"
