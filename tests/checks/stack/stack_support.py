"""Builds the inputs of the stack checks, and audits them."""

from pathlib import Path

from support.assembler import assemble
from support.tools import CROSS, elfvet_json, run

HERE = Path(__file__).parent
COMPILERS = {
    ("aarch64", "clang-22"): ["clang-22", "--target=aarch64-linux-gnu", "-march=armv8.2-a+sve"],
    ("aarch64", "gcc"): [CROSS + "gcc", "-march=armv8.2-a+sve"],
    ("x86-64", "clang-22"): ["clang-22", "--target=x86_64-linux-gnu"],
    ("x86-64", "gcc"): ["x86_64-linux-gnu-gcc"],
}


def shared_library(folder, machine, text):
    assemble(folder / "assembled.o", text, machine)
    run(COMPILERS[machine, "gcc"], "-shared", "-nostdlib", folder / "assembled.o", "-o", folder / "lib.so")
    return folder / "lib.so"


def audit(path, check, *options):
    """The report on one file."""
    return elfvet_json("audit", path, "--checks", check, *options)["files"][0]


def errors(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def reported_functions(report):
    return {finding["function"] for finding in errors(report)}
