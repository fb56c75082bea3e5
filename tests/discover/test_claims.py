"""What a file claims about its code never hides a fault in that code."""

import random
import re
from dataclasses import dataclass

import pytest

from support.cases import audit_file
from support.tools import CLANG_AARCH64, CROSS, ROOT, run, symbol_addresses

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"
FAULTS_PER_BUILD = 6
# The audit knows each of these names for something.
MISLEADING_NAMES = ["abort", "exit", "err", "longjmp", "setjmp", "f.cold", "g.__part.1", "e843419@0",
                    "_Unwind_Resume", "__cxa_throw", "__assert_fail", "OUTLINED_FUNCTION_0", "_start"]


@dataclass
class Build:
    compiler: list
    prefix: str
    checks: list
    faults: dict  # from a line of assembly to what replaces it
    false_rows: list


def aarch64(*compiler):
    faults = {r"(autiasp|hint\s+#?29).*": "nop", r"(bti\s+\w+|hint\s+#?3[46]).*": "nop",
              r"\.cfi_def_cfa_offset [1-9].*": ".cfi_def_cfa_offset 4000"}
    rows = [".cfi_def_cfa_offset 16", ".cfi_undefined 30", ".cfi_offset 19, -16", ".cfi_def_cfa 29, 16"]
    command = [*compiler, "-mbranch-protection=standard"]
    return Build(command, CROSS, ["pac-ret", "bti", "unwind"], faults, rows)


def x86_64(*compiler):
    faults = {"endbr64": "nop", r"\.cfi_def_cfa_offset [1-7].*": ".cfi_def_cfa_offset 4000"}
    rows = [".cfi_def_cfa_offset 24", ".cfi_undefined 16", ".cfi_offset 3, -16", ".cfi_def_cfa 6, 16"]
    return Build([*compiler, "-fcf-protection"], "", ["ibt", "unwind"], faults, rows)


BUILDS = {
    "aarch64-gcc-O0": aarch64(CROSS + "gcc", "-O0"),
    "aarch64-gcc-O2": aarch64(CROSS + "gcc", "-O2", "-freorder-blocks-and-partition"),
    "aarch64-clang-O2": aarch64(*CLANG_AARCH64, "-O2"),
    "x86-64-gcc-O2": x86_64("gcc", "-O2"),
    "x86-64-clang-O1": x86_64("clang-22", "-O1"),
}


def link(build, lines, path):
    path.with_suffix(".s").write_text("\n".join(lines) + "\n")
    run(build.compiler, "-w", "-shared", "-nostdlib", "-Wl,-Bsymbolic", path.with_suffix(".s"), "-o", path)
    return path


def doubted(path, build):
    """The report, and the checks that do not call the file clean."""
    report = audit_file(path, "--require", ",".join(build.checks))
    return report, {check for check in build.checks if report["checks"][check] != "clean"}


def disguises(build, lines, fault, path, generator):
    """The same code, with other claims about it."""
    def copy(name, *options):
        run(build.prefix + "objcopy", *options, path, path.with_name(name))
        return path.with_name(name)

    names = list(symbol_addresses(path))
    generator.shuffle(names)
    renames = [f"--redefine-sym={old}={new}" for old, new in zip(names, MISLEADING_NAMES)]
    no_tables = ["-R", ".eh_frame", "-R", ".eh_frame_hdr"]
    yield copy("stripped", "--strip-all")
    yield copy("renamed", *renames)
    yield copy("no-tables", *no_tables)
    yield copy("nothing", "--strip-all", *no_tables)
    start = max(i for i in range(fault + 1) if ".cfi_startproc" in lines[i]) + 1
    for row in build.false_rows:
        falsified = link(build, [*lines[:start], row, *lines[start:]], path.with_name("false-row"))
        yield falsified
        run(build.prefix + "strip", falsified)
        yield falsified


@pytest.mark.parametrize("name", BUILDS)
def test_no_claim_turns_a_finding_into_clean(name, tmp_path):
    build, generator = BUILDS[name], random.Random(name)
    run(build.compiler, "-fPIC", "-DNO_FAULT", "-S", SOURCE, "-o", tmp_path / "source.s")
    sound = (tmp_path / "source.s").read_text().splitlines()
    sites = [(i, new) for i, line in enumerate(sound) for old, new in build.faults.items()
             if re.fullmatch(old, line.strip())]
    _, doubted_before = doubted(link(build, sound, tmp_path / "sound"), build)
    assert doubted_before == set()
    tried = 0
    for index, replacement in generator.sample(sites, FAULTS_PER_BUILD):
        lines = [*sound[:index], replacement, *sound[index + 1:]]
        faulty = link(build, lines, tmp_path / "faulty")
        report, _ = doubted(faulty, build)
        failing = {check for check in build.checks if report["checks"][check] == "findings"}
        tried += bool(failing)
        for disguised in disguises(build, lines, index, faulty, generator):
            assert doubted(disguised, build)[1] >= failing, f"{disguised.name}: line {index + 1}"
    assert tried >= FAULTS_PER_BUILD // 2
