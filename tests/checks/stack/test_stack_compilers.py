"""What GCC and Clang really emit, with and without the protections."""

import csv
import re

import pytest

from stack_support import COMPILERS, HERE, audit, errors, reported_functions
from support.tools import CROSS, run

with open(HERE / "expected.tsv") as table:
    ROWS = list(csv.DictReader((line for line in table if not line.startswith("#")), delimiter="\t"))

VARIABLE_ARRAY = """
void fill(char *, unsigned long);
int with_array(unsigned long n) { char v[n]; fill(v, n); return v[0]; }
"""
LOWEST_LOCAL = """
struct request { struct request *next; long unused[4]; unsigned long size; };
void ask(void *), use(void *);
void by_own_link(void) {
    struct request r; r.next = &r; r.size = 16; ask(&r); use(__builtin_alloca(r.size));
}
void by_table(void) {
    struct request r, *table[1] = {&r}; r.size = 16; ask(table); use(__builtin_alloca(r.size));
}
void in_loop(int n) {
    struct request r;
    while (n--) { r.next = &r; r.size = 16; ask(&r); char v[r.size]; use(v); }
}
"""
PROGRAM = """
#include <stdio.h>
int main(void) { char line[64]; return fgets(line, sizeof line, stdin) ? puts(line) : 1; }
"""


def names(cell):
    return set(cell.split(",")) - {"-"}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: "-".join(list(row.values())[:4]))
def test_functions_that_step_over_a_guard_are_reported(tmp_path, row):
    protection = "-fstack-clash-protection" if row["protection"] == "on" else "-fno-stack-clash-protection"
    run(COMPILERS[row["machine"], row["compiler"]], "-" + row["opt"], protection, "-fno-stack-protector",
        "-fno-optimize-sibling-calls", "-c", HERE / "frames.c", "-o", tmp_path / "frames.o")

    report = audit(tmp_path / "frames.o", "stack-clash", "--guard-size", row["guard"])

    assert reported_functions(report) - names(row["either"]) == names(row["report"])
    assert report["coverage"]["incomplete_functions"] == 0


@pytest.mark.parametrize("options", ["-O0 -fPIC", "-Oz -fno-pic", "-O2 -fstack-clash-protection"])
@pytest.mark.parametrize("toolchain", COMPILERS, ids="-".join)
def test_compiled_canaries_are_seen_and_compared(tmp_path, toolchain, options):
    run(COMPILERS[toolchain], options.split(), "-U__ARM_FEATURE_SVE", "-fstack-protector-all",
        "-c", HERE / "frames.c", "-o", tmp_path / "frames.o")

    report = audit(tmp_path / "frames.o", "stack-protector")

    assert report["checks"]["stack-protector"] != "absent"
    assert "stack-protector/unchecked-exit" not in {finding["rule"] for finding in report["findings"]}


@pytest.mark.parametrize("toolchain", COMPILERS, ids="-".join)
def test_only_the_old_gcc_layout_exposes_the_return_address(tmp_path, toolchain):
    """Until releases 12.4 and 13.3, GCC for AArch64 stored the canary above the frame record."""
    command = [*COMPILERS[toolchain], "-O2", "-fstack-protector-strong", "-xc", "-", "-o"]
    run(command, tmp_path / "array.s", "-S", input=VARIABLE_ARRAY)
    run(command, tmp_path / "array.o", "-c", input=VARIABLE_ARRAY)
    is_old_layout = re.search(r"\tstr\tx\d+, \[x29, \d+\]", (tmp_path / "array.s").read_text())

    rules = [finding["rule"] for finding in audit(tmp_path / "array.o", "stack-protector")["findings"]]

    assert rules == (["stack-protector/exposed-return-address"] if is_old_layout else [])


def test_a_file_without_canaries_gets_one_note(tmp_path):
    run("clang-22", "-O2", "-fno-stack-protector", "-c", "-xc", "-", "-o", tmp_path / "array.o",
        input=VARIABLE_ARRAY)

    report = audit(tmp_path / "array.o", "stack-protector")
    required = audit(tmp_path / "array.o", "stack-protector", "--require", "stack-protector")

    assert report["checks"]["stack-protector"] == "absent" and errors(report) == []
    assert [finding["rule"] for finding in errors(required)] == [
        "stack-protector/absent", "stack-protector/unprotected-function"]


def test_a_skipped_comparison_is_found_in_a_stripped_static_program(tmp_path):
    """The guard and the failure routine have no names there."""
    def unchecked_exits(assembly):
        run(CROSS + "gcc", "-static", "-s", "-xassembler", "-", "-o", tmp_path / "program", input=assembly)
        report = audit(tmp_path / "program", "stack-protector")
        assert report["checks"]["stack-protector"] != "absent"
        return [finding for finding in report["findings"] if finding["rule"].endswith("/unchecked-exit")]

    source = tmp_path / "program.s"
    run(CROSS + "gcc", "-O2", "-fstack-protector-strong", "-S", "-xc", "-", "-o", source, input=PROGRAM)
    sound = source.read_text()
    bypass = re.sub(r"(\tbl\tputs\n)(.*?\tbne\t\S+\n)", r"\1\tcbz x0, .Lskip\n\2.Lskip:\n", sound,
                    flags=re.DOTALL)

    assert unchecked_exits(sound) == []
    assert len(unchecked_exits(bypass)) == 1


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-Oz"])
@pytest.mark.parametrize("toolchain", COMPILERS, ids="-".join)
def test_protected_allocations_are_clean(tmp_path, toolchain, level):
    run(COMPILERS[toolchain], level, "-fstack-clash-protection", "-fstack-protector-strong",
        "-c", HERE / "allocations.c", "-o", tmp_path / "allocations.o")
    guard = "65536" if toolchain == ("aarch64", "gcc") else "4096"

    report = audit(tmp_path / "allocations.o", "stack-clash,stack-protector", "--guard-size", guard)

    assert [finding for finding in report["findings"] if "/exposed" not in finding["rule"]] == []
    assert report["coverage"]["incomplete_functions"] == 0


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("toolchain", COMPILERS, ids="-".join)
def test_a_callee_may_change_a_size_in_the_local_at_sp(tmp_path, toolchain, level):
    """Its address is the same number as a copy of sp that is saved to take an allocation back."""
    run(COMPILERS[toolchain], level, "-fno-stack-clash-protection", "-fno-stack-protector",
        "-c", "-xc", "-", "-o", tmp_path / "local.o", input=LOWEST_LOCAL)

    report = audit(tmp_path / "local.o", "stack-clash")

    reported = reported_functions(report)
    assert reported >= {"by_own_link", "by_table"}
    assert "in_loop" in reported or report["coverage"]["incomplete_functions"] == 1
