"""Builds programs that embed libelfvet-sframe."""

from collections import namedtuple

from support.tools import ROOT, run

FIXTURES = ROOT / "tests" / "sframe" / "fixtures"
LLD = ["-B/usr/lib/llvm-22/bin", "-fuse-ld=lld"]
SOURCES = [*sorted((ROOT / "src" / "sframe").glob("*.c")),
           *(ROOT / "src" / "cfi" / f"{name}.c" for name in ["expression", "header", "pointer", "record"])]

Target = namedtuple("Target", "compile strip runner folder reader")


def build_target(folder, prefix, flags, runner):
    """Builds the library with nothing but libc."""
    compiler = [f"{prefix}gcc", "-O2", "-fPIC", *flags, "-I", ROOT / "include"]
    run(compiler, "-c", "-O1", "-D_GNU_SOURCE", "-I", ROOT / "src", SOURCES, cwd=folder)
    return Target(compiler, f"{prefix}strip", runner, folder, [folder / f"{path.stem}.o" for path in SOURCES])
