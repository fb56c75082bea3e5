"""A shortcut saves work, and changes no result."""

import pytest

from support.tools import CLANG_AARCH64, CROSS, ROOT, elfvet, run

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"
ALL_CHECKS = ["--require", "pac-ret,bti,pauth,ibt,stack-clash,stack-protector,unwind,gcs,shstk,abi"]
HARDENED = ["-fstack-protector-strong", "-fPIC", "-shared", "-nostdlib", "-x", "c++"]


def assert_same_reports(path):
    quick, thorough = (elfvet("audit", path, "--format", "json", ALL_CHECKS, extra).stdout
                       for extra in ([], ["--no-shortcuts"]))
    assert '"status": "checked"' in quick
    assert quick.splitlines() == thorough.splitlines()


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Oz"])
@pytest.mark.parametrize("compiler", [
    [CROSS + "gcc", "-mbranch-protection=standard"], [*CLANG_AARCH64, "-mbranch-protection=pac-ret+leaf"],
    CLANG_AARCH64, ["gcc", "-fcf-protection"], ["clang-22"],
], ids=" ".join)
def test_compiled_code(compiler, level, tmp_path):
    run(compiler, level, HARDENED, "-s", SOURCE, "-o", tmp_path / "library.so")
    assert_same_reports(tmp_path / "library.so")


@pytest.mark.parametrize("compiler", ["gcc", CROSS + "gcc"])
@pytest.mark.parametrize("library", ["libgcc_s.so.1", "libm.so.6"])
def test_system_libraries(compiler, library):
    assert_same_reports(run(compiler, f"-print-file-name={library}").stdout.strip())
