"""What the folders under src/ may know of each other."""

import re

import pytest

from support.tools import ROOT, run

LEVELS = {
    "base": 0,
    "elf": 1, "isa": 1, "cfi": 1, "sframe": 1, "disasm": 1,
    "flow": 2, "notes": 2, "input": 2,
    "program": 3, "gpu": 3,
    "checks": 4, "rewrite": 4,
    "api": 5, "report": 5,
    "cli": 6,
}
FOLDERS = sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())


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
    about_the_whole = {"docs", "fuzz", "install", "interface", "limits", "support"}
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    strays = {str(folder) for folder in folders if not (ROOT / "src" / folder).is_dir()}
    assert strays - about_the_whole <= {"checks/stack", "checks/landing_pads", "object"}
