"""Builds the inputs of the unwind tests."""

from pathlib import Path

from support.assembler import assemble
from support.tools import CLANG_AARCH64, CROSS, ROOT, elfvet_json, run

FIXTURES = ROOT / "tests" / "support" / "fixtures"
COMPILERS = {
    "gcc-a64": [f"{CROSS}g++"],
    "clang-a64": CLANG_AARCH64,
    "gcc-x86": ["g++"],
    "clang-x86": ["clang-22"],
}


def link(output, *objects, flags=()):
    run("ld.lld-22", "-shared", "--eh-frame-hdr", list(flags), "-o", output, *objects)
    return output


def compile_shapes(folder, compiler, flags):
    """An object file made from shapes.cc."""
    output = Path(folder) / "shapes.o"
    run(COMPILERS[compiler], flags.split(), "-fPIC", "-w", "-c", FIXTURES / "shapes.cc", "-o", output)
    return output


def library(output, source, **options):
    return link(output, assemble(output.with_suffix(".o"), source, **options))


def function(name, body):
    """Assembly for a function that has an FDE. Semicolons separate its lines."""
    return (f".globl {name}\n.type {name},%function\n{name}:\n.cfi_startproc\n{body}\n"
            f".cfi_endproc\n.size {name},.-{name}\n")


def section_offset(path, name):
    """Where a section starts in the file."""
    words = run("llvm-readelf-22", "-SW", path).stdout.split()
    return int(words[words.index(name) + 3], 16)


def patched(path, output, offset, data):
    content = bytearray(path.read_bytes())
    content[offset:offset + len(data)] = data
    output.write_bytes(content)
    return output


def unwind_findings(path):
    """What the `unwind` check finds."""
    report, = elfvet_json("audit", "--checks", "unwind", path)["files"]
    assert report["coverage"]["functions"] > 0
    return report["findings"]
