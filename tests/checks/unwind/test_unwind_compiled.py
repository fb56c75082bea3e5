"""The `unwind` check is quiet on what compilers write, and finds each fault planted there."""

import re

import pytest

from support.assembler import assemble
from support.tools import run
from support.unwind import COMPILERS, FIXTURES, compile_shapes, link, unwind_findings

LEVELS = ["-O0", "-O1", "-O2", "-Os", "-Oz"]


def is_compilers_fault(finding, compiler, flags):
    """docs/oracles.md describes these."""
    if compiler == "gcc-a64" and finding["function"] == "huge_frame":
        # With both stack protections, GCC 12.4 and 14.2 leave the CFA 16 bytes short in this frame.
        offsets = re.search(r"CFA is (\w+)\+(\d+), but it is \1\+(\d+)", finding["message"])
        return bool(offsets) and int(offsets[3]) - int(offsets[2]) == 16
    if "sections" in flags:
        texts = ("an empty or false FDE", "the caller's value is in")
        return any(text in finding["message"] for text in texts)
    return compiler == "gcc-x86" and "{breg fp" in finding["message"] and "no call here" in finding["message"]


@pytest.mark.parametrize("compiler, flags, levels", [
    ("gcc-a64", "-mbranch-protection=standard -fstack-clash-protection -fstack-protector-strong", LEVELS),
    ("gcc-a64", "-mbranch-protection=pac-ret+leaf+b-key -fomit-frame-pointer -march=armv8.3-a", ["-O3"]),
    ("clang-a64", "-mbranch-protection=standard -fstack-clash-protection", LEVELS),
    ("clang-a64", "-mbranch-protection=pac-ret+leaf -fno-asynchronous-unwind-tables -funwind-tables",
     ["-O0", "-O2"]),
    ("clang-a64", "-mbranch-protection=pac-ret+pc", ["-O0", "-O2"]),
    ("clang-a64", "-mbranch-protection=pac-ret+pc+b-key -march=armv9.5-a", ["-O2"]),
    ("clang-a64", "-fsanitize=shadow-call-stack -ffixed-x18", ["-O2"]),
    ("gcc-x86", "-fstack-clash-protection -fcf-protection", ["-O0", "-O2", "-Os"]),
    ("clang-x86", "-fstack-clash-protection", ["-O0", "-O2", "-Oz"]),
    ("clang-x86", "-fbasic-block-sections=all", ["-O2"]),
])
def test_compiler_output_is_clean(tmp_path, compiler, flags, levels):
    for level in levels:
        shapes = compile_shapes(tmp_path, compiler, f"{level} {flags}")
        rules = {finding["rule"] for finding in unwind_findings(link(tmp_path / "a.so", shapes))
                 if not is_compilers_fault(finding, compiler, flags)}
        if "-fno-asynchronous" in flags or (compiler, level) == ("clang-a64", "-Oz"):
            assert rules == {"unwind/not-asynchronous"}, level
        else:
            assert rules <= ({"unwind/not-asynchronous"} if "sections" in flags else set()), level


def is_instruction(line):
    return bool(re.match(r"\t[a-z]", line))


def mutations(lines):
    """Yields (rule, lines) for each way to make the table wrong at an instruction that follows."""
    for index, line in enumerate(lines):
        after = next((at for at in range(index, len(lines)) if is_instruction(lines[at])), None)
        between = "".join(lines[index + 1:after])
        if after is None or re.search("endproc|restore_state", between):
            continue
        if (size := re.fullmatch(r"\t\.cfi_def_cfa_offset (\d+)", line)) and "def_cfa" not in between:
            grown = f".cfi_def_cfa_offset {int(size[1]) + 16}"
            yield "wrong-cfa", [*lines[:index], grown, *lines[index + 1:]]
        if save := re.fullmatch(r"\t\.cfi_offset (%?[wr]?(?:19|30|bx|3)), (-\d+)", line):
            moved = f".cfi_offset {save[1]}, {int(save[2]) + 8}"
            yield "wrong-saved-register", [*lines[:index], moved, *lines[index + 1:]]
        if re.match(r"\t\.cfi_(negate_ra_state|window_save)", line):
            yield "wrong-ra-state", [*lines[:index], *lines[index + 1:]]
            yield "wrong-ra-state", [*lines[:index], *lines[index + 1:after + 1], line, *lines[after + 1:]]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_planted_faults_are_all_found(tmp_path, compiler):
    """Each mutant is a copy of one function under a new name, so that one run checks them all."""
    machine = compiler[-3:]
    protection = ["-mbranch-protection=standard"] if machine == "a64" else []
    layout = ["-fno-reorder-blocks-and-partition"] if "gcc" in compiler else []
    text = run(COMPILERS[compiler], "-O2", "-w", "-fno-jump-tables", protection,
               layout, "-S", "-o", "-", FIXTURES / "shapes.cc").stdout
    source, expected = "", {}
    for body in re.findall(r"\t\.cfi_startproc\n.*?\.cfi_endproc\n", text, re.DOTALL):
        if ".cfi_lsda" in body:
            continue
        for rule, lines in mutations(body.splitlines()):
            name = f"mutant{len(expected)}"
            expected[name] = f"unwind/{rule}"
            # Labels get a copy of their own, and the data that they name is left undefined.
            renamed = re.sub(r"\.(L[\w.]+)", rf"{name}_\1", "\n".join(lines))
            source += f".type {name},%function\n{name}:\n{renamed}\n.size {name},.-{name}\n"
    found = {(finding["function"], finding["rule"])
             for finding in unwind_findings(assemble(tmp_path / "a.o", source, machine))}
    assert len(expected) > 30
    assert sorted(set(expected.items()) - found) == []
