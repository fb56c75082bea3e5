"""A library with an entry point and no dependencies could be an interpreter, so a rewrite stores its .bss.

Before binutils 2.38, every shared object got an entry point.
"""

import pytest

from support.repairs import accepted_flips, repair
from support.rewrites import sections
from support.tools import elfvet, run, symbol_addresses

LIBRARY = """
static volatile int counts[100];
int count(int rounds)
{
    for (int i = 0; i < rounds; i++)
        counts[i % 100] += i;
    return counts[7];
}
"""
HOST = '#include <stdio.h>\nint count(int);\nint main(void) { printf("%d", count(1000)); }'


def build_library(folder, *flags):
    library = folder / "libcount.so"
    run("gcc", "-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,-e,count,-soname,libcount.so", *flags, "-xc", "-",
        "-o", library, input=LIBRARY)
    run("gcc", "-xc", "-", "-xnone", library, "-o", folder / "host", input=HOST)
    return library


def printed_with(library):
    return run(library.with_name("host"), env={"LD_PRELOAD": str(library)}).stdout


def optimize(library, *options):
    profile, new = library.with_name("profile"), library.with_name("new")
    start = symbol_addresses(library)["count"]
    profile.write_text(f"F {start:x} {start + 40:x} 100000\n")
    return elfvet("optimize", library, "--profile", profile, "-o", new, *options, status=0), new


@pytest.fixture
def repaired(tmp_path):
    return repair(build_library(tmp_path, "-fno-asynchronous-unwind-tables"))


def test_it_can_be_repaired(repaired):
    assert repaired.added["unwind_entries_added"] == 1
    assert printed_with(repaired.new) == printed_with(repaired.old) == "4570"


def test_it_can_be_optimized(tmp_path):
    _, new = optimize(build_library(tmp_path))
    assert ".text.elfvet" in sections(new) and printed_with(new) == "4570"


def test_it_is_copied_as_it_is_if_nothing_moves(tmp_path):
    library = build_library(tmp_path)
    result, new = optimize(library, "--skip", "count")
    assert "plain copy" in result.stderr and new.read_bytes() == library.read_bytes()


def test_the_stored_bss_must_be_zero(repaired):
    stored = sections(repaired.new)[".bss"]
    assert stored.size > sections(repaired.old)[".bss"].size
    assert accepted_flips(repaired, stored.offset, stored.size, 61) == []
