"""The assembly cases in the folders that are named for a machine."""

import signal

import pytest

from support.cases import MACROS, build_case, check_case
from support.tools import CROSS, QEMU, ROOT, run

CHECKS = {
    "discover": "pac-ret,bti,ibt",
    "checks/pac_ret": "pac-ret,bti,ibt",
    "checks/landing_pads": "pac-ret,bti,ibt",
    "checks/shadow_stack": "gcs,shstk",
    "checks/abi": "abi",
}
SOURCES = sorted(source for folder in CHECKS for source in (ROOT / "tests" / folder).glob("*/*.s"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_case(source, tmp_path):
    checks = CHECKS[str(source.parents[1].relative_to(ROOT / "tests"))]
    check_case(build_case(source, tmp_path, source.parent.name), checks)


@pytest.mark.parametrize("name, bad_status", [
    ("bti-missing-entry", -signal.SIGILL),
    ("bti-second-entry", -signal.SIGILL),
    ("bti-wrong-kind", -signal.SIGILL),
    ("clean-jump-table", 0),
    ("clean-noreturn", 0),
])
def test_a_cpu_with_bti_agrees(name, bad_status, tmp_path):
    [source] = [source for source in SOURCES if source.stem == name]
    for defines, status in (([], bad_status), (["--defsym", "GOOD=1"], 0)):
        run(CROSS + "as", defines, "-I", MACROS / "aarch64", source, "-o", tmp_path / "case.o")
        run(CROSS + "ld", tmp_path / "case.o", "-o", tmp_path / "case")
        assert run(QEMU, tmp_path / "case", check=False, cwd=tmp_path).returncode == status
