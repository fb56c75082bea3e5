"""Whatever sequence of rewriting commands is accepted, the program still runs and catches its exceptions."""

import itertools
import random
import re
import shutil

import pytest

from support.gpu import HOST_ID, device_id, make_bundle
from support.rewrites import CLANG, GCC, PROGRAMS, SYSROOT, build, emulate, patched_copy, sections, train
from support.tools import CROSS, elfvet, elfvet_json, run

STEPS = ["sframe", "optimize", "slim"]
OWN_NOTE = PROGRAMS / "own-note.s"
KINDS = {
    "static": ["-static"],
    "static-pie": ["-static-pie"],
    "dynamic": ["-pie"],
    "fixed": ["-no-pie"],
    # These leave the commands no better way than to move the program headers.
    "crowded-static": ["-static", "-Wl,-z,norelro", OWN_NOTE],
    "crowded-static-pie": ["-static-pie", "-Wl,-z,norelro", OWN_NOTE],
    "crowded-dynamic": ["-pie", OWN_NOTE],
}


def build_program(folder, compiler, *flags):
    codes = {device_id(target): random.Random(target).randbytes(150_000) for target in ("gfx906", "gfx90a")}
    (folder / "bundle.bin").write_bytes(make_bundle({HOST_ID: b"", **codes}, 4096))
    host = [PROGRAMS / "fat-binary.cc", f"-Wa,-I{folder}"]
    return build(folder, "exceptions.cc", *host, *flags, compiler=compiler)


def without_sections(program):
    return patched_copy(program, {0x28: bytes(8), 0x3C: bytes(4)})


def apply_step(step, program, profile):
    """The rewritten program, or None if the command refused it."""
    output = program.with_name(f"{program.name}-{step}")
    command = {
        "sframe": ["sframe", "add"],
        "optimize": ["optimize", "--profile", profile],
        "instrument": ["instrument"],
        "slim": ["gpu", "slim", "--arch", "gfx90a"],
    }[step]
    if not output.exists() and elfvet(command, program, "-o", output, status=(0, 2)).returncode:
        assert not output.exists()
        return None
    return output


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["bfd", "lld"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_ordered_pair(tmp_path, kind, compiler):
    program = build_program(tmp_path, compiler, *KINDS[kind])
    profile, expected = train(program), emulate(program).stdout
    refused = []
    for steps in [*itertools.product([*STEPS, "instrument"], repeat=2), *itertools.permutations(STEPS)]:
        result = program
        for step in steps:
            result = result and apply_step(step, result, profile)
        if result:
            assert emulate(result).stdout == expected, steps
        else:
            refused.append(steps)
    for steps in itertools.product(["optimize", "instrument"], repeat=2):
        refused.remove(steps)
    assert all("slim" in steps[1:] and kind == "crowded-dynamic" for steps in refused)


def test_a_static_program_without_section_headers(tmp_path):
    program = build(tmp_path, "exceptions.cc", "-static", "-Wl,--eh-frame-hdr")
    profile = train(program)
    first = without_sections(apply_step("sframe", program, profile))
    assert emulate(apply_step("optimize", first, profile)).stdout == emulate(program).stdout


def test_verify_sees_a_stale_copy_of_the_elf_header(tmp_path):
    """With glibc 2.36, such a program aborts at its first exception."""
    program = build(tmp_path, "exceptions.cc", "-static")
    profile = train(program)
    first = apply_step("sframe", program, profile)
    second = apply_step("optimize", first, profile)
    elfvet("verify", first, second, status=0)

    start = sections(first)[".ehdr.old"].offset
    stale = patched_copy(second, {sections(second)[".ehdr.old"].offset: first.read_bytes()[start:start + 64]})
    [fault] = elfvet_json("verify", first, stale, status=1)["faults"]
    assert "old ELF header" in fault["message"]


def loads(path):
    """The size in the file and in memory of each loaded segment."""
    rows = re.findall(r"LOAD +\w+ +\w+ +\w+ +(\w+) +(\w+)", run("llvm-readelf-22", "-lW", path).stdout)
    return [(int(in_file, 16), int(in_memory, 16)) for in_file, in_memory in rows]


def test_no_segment_follows_the_bss_of_a_dynamic_loader(tmp_path):
    """Linux 6.1 clears only the end of an interpreter's last segment. Later kernels and QEMU clear all."""
    loader = shutil.copy(f"{SYSROOT}/lib/ld-linux-aarch64.so.1", tmp_path / "ld.so")
    assert loads(loader)[-1][0] < loads(loader)[-1][1]
    copy = apply_step("sframe", loader, None)
    run(CROSS + "strip", copy, "-o", tmp_path / "stripped")
    for path in [copy, apply_step("sframe", copy, None), tmp_path / "stripped"]:
        assert all(in_file == in_memory for in_file, in_memory in loads(path))
        emulate(build(tmp_path, "timer.c", f"-Wl,--dynamic-linker={path}"))
        bss = sections(path)[".bss"]
        assert path.read_bytes()[bss.offset:][:bss.size] == bytes(bss.size)
        assert (bss.address + bss.size) % 0x10000 == 0  # the loader's first heap is the rest of that page


def test_headers_never_go_where_a_static_program_would_miss_them(tmp_path):
    (tmp_path / "large.cc").write_text("char large[100 << 20];")
    program = build(tmp_path, "exceptions.cc", tmp_path / "large.cc", "-static-pie")
    result = elfvet("sframe", "add", without_sections(program), "-o", tmp_path / "out", status=2)
    assert "no room for more program headers" in result.stderr
