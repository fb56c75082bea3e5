"""Options that hide a switch or a call behind other code cost no coverage, and cause no finding."""

import pytest

from support.cases import audit_file
from support.tools import CLANG_AARCH64, CROSS, ROOT, run

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"
ARM = "-mbranch-protection=standard -DNO_FAULT"
CLANG = " ".join(CLANG_AARCH64)


@pytest.mark.parametrize("command", [
    "gcc -O2 -mindirect-branch=thunk -mfunction-return=thunk -fjump-tables -fPIC",
    "gcc -O2 -mcmodel=large -fPIC",
    "clang-22 -O2 -mcmodel=large -fPIC",
    "clang-22 -Oz -mllvm -enable-machine-outliner -fPIC",
    "clang-22 -O1 -fsanitize=function -fsanitize-trap=function -fPIC",
    f"{CROSS}gcc {ARM} -O2 -mharden-sls=all -fPIC",
    f"{CLANG} {ARM} -O2 -fsanitize=shadow-call-stack -ffixed-x18 -fPIC",
])
def test_all_of_the_code_is_checked(command, tmp_path):
    flags = ["-fstack-clash-protection", "-shared", "-nostdlib", "-s"]
    run(command.split(), flags, SOURCE, "-o", tmp_path / "a.so")
    report = audit_file(tmp_path / "a.so")
    assert [hole for hole in report["unchecked"] if not hole["reason"].startswith("thunk runs in")] == []
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_a_stub_with_a_retpoline_behaves_as_its_function(binding, tmp_path):
    source = "int _setjmp(void *); void abort(void); int f(void *to) { if (_setjmp(to)) abort(); return 2; }"
    flags = ["-O2", "-fPIC", "-shared", "-nostdlib", "-fcf-protection=none", "-mretpoline", "-fuse-ld=lld"]
    run("clang-22", flags, f"-Wl,-z,retpolineplt,-z,{binding}", "-xc", "-", "-o", tmp_path / "a.so",
        input=source)
    findings = audit_file(tmp_path / "a.so", "--require", "ibt")["findings"]
    assert sum("after setjmp" in finding["message"] for finding in findings) == 1
