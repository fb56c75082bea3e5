"""What the folders under src/ may know of each other."""

import graphlib
import re

import pytest

from support.tools import ROOT, TEST_BUILD, run

LEVELS = {
    "base": 0,
    "isa": 1,
    "elf": 2, "cfi": 2, "disasm": 2,
    "sframe": 3, "flow": 3, "notes": 3, "input": 3, "loader": 3,
    "object": 4, "gpu": 4,
    "discover": 5,
    "analysis": 6,
    "checks": 7,
    "causes": 8, "rewrite": 8,
    "api": 9, "report": 9,
    "cli": 10,
}
CORE = ["object", "flow", "discover", "analysis", "checks"]
FOLDERS = sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())

# In a name, a string or the path of a header. AMDGPU is no CPU: it is the subject of gpu/ and of its notes.
CPU_NAME = re.compile(
    r"\bEM_(?!NONE|AMDGPU)[A-Z0-9]\w*|\bR_[A-Z0-9]+_\w+"
    r"|(?i:aarch64|arm64|x86|amd64|i386|s390|riscv|powerpc|sparc|mips|m68k|loongarch|cortex)"
)
# Comments and help may give examples, and DWARF puts a vendor into the names of some instructions.
PROSE = re.compile(r'/\*.*?\*/|\.(?:help|summary|meaning|remedy) =(?:\s*"[^"]*")+|DW_CFA_\w+', re.DOTALL)
MAY_NAME_A_CPU = {
    "sframe/": "the format lists its machines, and the library that unwinds its host needs only libc",
    "notes/gnu.c": "it spells out the GNU properties, whose numbers and JSON keys are each machine's own",
    "gpu/host_coff.c": "a COFF object has no magic but its machine's number",
    "input/identify.c": "it tells a COFF object in the same way",
    "object/starts.c": "linkers name their veneers for a processor's errata",
    "checks/audit.c": "a message lists the machines that can be audited",
}


@pytest.mark.parametrize("folder", FOLDERS)
def test_includes_point_down(folder):
    """A folder includes only itself and folders of a lower level."""
    wrong = [
        f"{path.relative_to(ROOT)} includes {included}/"
        for path in (ROOT / "src" / folder).rglob("*.[ch]")
        for included in re.findall(r'^#include "([^/"]+)/', path.read_text(), re.MULTILINE)
        if included != folder and LEVELS.get(included, 99) >= LEVELS[folder]
    ]
    assert wrong == []


def test_only_isa_names_a_cpu():
    named = {
        str(path.relative_to(ROOT / "src")): set(CPU_NAME.findall(PROSE.sub("", path.read_text())))
        for folder in FOLDERS if folder != "isa"
        for path in (ROOT / "src" / folder).rglob("*.[ch]")
    }
    named = {path: names for path, names in named.items() if names}
    assert {path: names for path, names in named.items() if not path.startswith(tuple(MAY_NAME_A_CPU))} == {}
    needless = [prefix for prefix in MAY_NAME_A_CPU if not any(path.startswith(prefix) for path in named)]
    assert needless == []


@pytest.mark.parametrize("folder", ["flow", "discover", "analysis"])
def test_discovery_and_analysis_know_nothing_of_elf(folder):
    elf = re.compile(r'"elf/|<g?elf\.h>|\b(?:image_\w+|struct image|[DEP]T_[A-Z]\w+|S(?:HT|HF|TT|TB)_\w+)')
    assert {path.name: elf.findall(path.read_text()) for path in (ROOT / "src" / folder).rglob("*.[ch]")
            if elf.search(path.read_text())} == {}


def test_no_files_of_the_core_call_each_other_in_a_circle():
    defined_in, used_by = {}, {}
    for folder in CORE:
        for path in TEST_BUILD.glob(f"libcore.a.p/src_{folder}_*.o"):
            for name, kind, *_ in map(str.split, run("nm", "-g", "--format=posix", path).stdout.splitlines()):
                if kind == "U":
                    used_by.setdefault(path.name, set()).add(name)
                else:
                    defined_in[name] = path.name
    calls = {
        user: {defined_in[name] for name in names if name in defined_in} for user, names in used_by.items()
    }
    assert len(calls) > 50
    graphlib.TopologicalSorter(calls).prepare()  # raises an error that names a circle


def test_the_verifier_shares_nothing_that_encodes_instructions():
    users = [
        path.name for path in (ROOT / "src/rewrite/verify").glob("*.[ch]")
        if re.search(r'"isa/encoder\.h"|"rewrite/(edit|layout|repair)/', path.read_text())
    ]
    assert users == []


def test_one_file_can_use_both_the_analysis_and_the_rewriter(tmp_path):
    """No two headers up to their level give one name to different things. Each machine has its own names."""
    headers = [
        path.relative_to(ROOT / "src")
        for folder in FOLDERS if LEVELS[folder] <= LEVELS["rewrite"]
        for path in (ROOT / "src" / folder).glob("*.h" if folder == "isa" else "**/*.h")
    ]
    source = tmp_path / "all.c"
    source.write_text("".join(f'#include "{header}"\n' for header in sorted(headers)))
    run("cc", "-std=gnu17", "-D_GNU_SOURCE", "-Werror", "-fsyntax-only", "-Isrc", "-Iinclude", source,
        cwd=ROOT)


def test_tests_mirror_the_source():
    """A folder of tests is named for the folder of src/ that it tests, unless it is about the whole."""
    about_the_whole = {"docs", "fuzz", "install", "interface", "limits", "oracle", "support"}
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    strays = {str(folder) for folder in folders if not (ROOT / "src" / folder).is_dir()}
    assert strays - about_the_whole == set()
