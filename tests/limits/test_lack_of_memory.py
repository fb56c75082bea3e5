"""When an allocation fails, elfvet says so or does the whole job. It never crashes, and leaks nothing.

The program is tried on a seeded sample of its allocations. ELFVET_STARVE_SAMPLE=100000 tries them all.
"""

import gzip
import lzma
import os
import random
import re
import resource

import pytest

from support.gaps import function, library
from support.gpu import FIXTURES, compile_device, compress_bundle, device_id, make_bundle
from support.packages import deb, tar, zip_of
from support.tools import ROOT, TEST_BUILD, elfvet, run

STARVERS = TEST_BUILD / "tests" / "limits"
SAMPLE = int(os.environ.get("ELFVET_STARVE_SAMPLE", 12))
COMMANDS = [
    "audit tree --format json -j 1",
    "audit tree --format json -j 2",
    "audit tree/many.so --format sarif -j 2",
    "audit tree --baseline report.json --format html -j 1",
    "merge report.json",
    "process /bin/sh --format json",
    "notes gpu.co --format json",
    "gpu kernels gpu.bundle --format json",
    "gpu diff gpu.co gpu.bundle --format json",
    "gpu supports library --arch gfx90a --format json",
    "unwind dump tree/lines.so --format json",
    "sframe dump sframe.so",
    "sframe add tree/lines.so -o written",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starved")
    tree = folder / "tree"
    source = ROOT / "tests/support/fixtures/forms.c"
    # Enough functions for a second thread to take part.
    library(tree / "many.so", *(function(f"f{n}", signed=n % 100 != 0, mark=n) for n in range(300)))
    small = library(tree / "lines.so", function("f"), flags=["-g", "-gz"]).read_bytes()
    (tree / "a.deb").write_bytes(deb("data.tar.xz", lzma.compress(tar({"a.so": small}))))
    (tree / "b.tar.gz").write_bytes(gzip.compress(tar({"b.zip": zip_of({"b.so": small})})))
    run("cc", "-O2", "-g", "-c", source, "-o", tree / "x86_64.o")
    compile_device(folder / "gpu.co", (FIXTURES / "a.hip").read_text(), "gfx90a")
    bundle = make_bundle({device_id("gfx90a"): (folder / "gpu.co").read_bytes()})
    (folder / "gpu.bundle").write_bytes(compress_bundle(bundle, 3, "zstd"))
    (folder / "library").mkdir()
    (folder / "library/k-gfx90a.co").hardlink_to(folder / "gpu.bundle")
    elfvet("audit", "tree", "--format", "json", "-o", "report.json", cwd=folder)
    elfvet("sframe", "add", "tree/lines.so", "-o", "sframe.so", cwd=folder)
    return folder


@pytest.mark.parametrize("name, threads", [("tree/many.so", 1), ("tree/many.so", 2), ("tree/x86_64.o", 1)])
def test_each_allocation_of_the_library(folder, name, threads):
    assert int(run(STARVERS / "starve_library", folder / name, threads).stdout) > 20


def starve(command, number, folder):
    """The exit status, all that was written, and how many allocations there were."""
    environment = {**os.environ, "FAIL_ALLOCATION": str(number)}
    result = run(STARVERS / "starve_program", command.split(), cwd=folder, env=environment, check=False)
    assert result.returncode in (0, 1, 2), f"allocation {number}:\n{result.stderr}"
    messages = result.stderr.splitlines()
    count = messages.pop() if messages[-1].isdigit() else 0  # a library may end the program
    written = [path.read_bytes() for path in folder.glob("written")]
    (folder / "written").unlink(missing_ok=True)
    assert not list(folder.glob(".elfvet-*"))
    return (result.returncode, result.stdout, messages, written), int(count)


@pytest.mark.parametrize("command", COMMANDS)
def test_allocations_of_the_program(folder, command):
    whole, count = starve(command, 0, folder)
    assert whole[0] != 2, whole
    for number in random.Random(command).sample(range(1, count + 1), min(SAMPLE, count)):
        outcome, _ = starve(command, number, folder)
        status, report, messages, written = outcome
        if outcome != whole:
            # Memory may run out in the report on a file that is already whole.
            assert status == 2 and written in ([], whole[-1]), f"allocation {number}"
            assert re.search("memory|allocat", report + str(messages), re.IGNORECASE), f"allocation {number}"


def test_a_library_that_exits_does_not_choose_the_status(folder, tmp_path):
    source = tmp_path / "exits.c"
    source.write_text("#include <stdlib.h>\nvoid *archive_read_new(void) { exit(0); }\n")
    run("cc", "-shared", "-fPIC", source, "-o", tmp_path / "exits.so")
    command = [ROOT / "build/elfvet", "audit", folder / "tree/a.deb", "-o", tmp_path / "report"]
    result = run(command, env={**os.environ, "LD_PRELOAD": str(tmp_path / "exits.so")}, check=False)
    assert result.returncode == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["exits.c", "exits.so"]


def test_a_real_limit_never_crashes_the_ordinary_build(folder):
    """It also limits the growth of the stack, and libdw's allocations. Sanitizers cannot run under one."""

    def audit(limit):
        def set_limit():
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

        command = [ROOT / "build/elfvet", "audit", "-j1", "--require", "pac-ret", folder / "tree/lines.so"]
        return run(command, preexec_fn=set_limit, check=False)

    step = 32 << 10
    whole = audit(resource.RLIM_INFINITY)
    limit = next(size for size in range(8 << 20, 256 << 20, 1 << 20) if audit(size).stdout == whole.stdout)
    refusals = 0
    # Down to where the dynamic loader gives up.
    while (result := audit(limit)).returncode != 127:
        refused = result.returncode == 2 and "memory" in result.stdout + result.stderr
        assert refused or (result.returncode, result.stdout) == (1, whole.stdout), f"{limit}: {result}"
        refusals += refused
        limit -= step
    assert refusals


def test_only_base_allocates():
    """A block from libc would be lost with its job, and crash memory_free()."""
    calls = r"(?<![\w.>])(malloc|calloc|realloc|free|strn?dup|v?asprintf|getline|realpath|open_memstream)\("
    own_allocators = ("base/memory.", "base/path.", "sframe/", "cli/heap.c", "disasm/child.c")
    users = [
        str(path.relative_to(ROOT / "src"))
        for path in (ROOT / "src").rglob("*.[ch]")
        if re.search(calls, re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL))
    ]
    assert users and [name for name in users if not name.startswith(own_allocators)] == []
