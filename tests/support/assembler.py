"""Assembles text for any machine, with LLVM."""

from support.tools import run

TRIPLES = {"a64": "aarch64-linux-gnu", "x86": "x86_64-linux-gnu", "x86-64": "x86_64-linux-gnu"}


def llvm_mc(machine):
    """`machine` is a triple or a short name. AArch64 gets every extension."""
    triple = TRIPLES.get(machine, machine)
    return ["llvm-mc-22", f"--triple={triple}", *(["--mattr=+all"] if triple.startswith("aarch64") else [])]


def assemble(output, source, machine="a64", options=()):
    """Writes an object file, and gives its path."""
    run(llvm_mc(machine), list(options), "--filetype=obj", "-o", output, input=source)
    return output
