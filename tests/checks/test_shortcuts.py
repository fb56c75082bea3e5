"""A shortcut saves work, and changes no result."""

import itertools
import json

import pytest

from support.cases import build_case
from support.tools import CLANG_AARCH64, CROSS, ROOT, elfvet, run

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"
ALL_CHECKS = ["--require", "pac-ret,bti,pauth,ibt,stack-clash,stack-protector,unwind,gcs,shstk,abi"]
HARDENED = ["-fstack-protector-strong", "-fPIC", "-shared", "-nostdlib", "-x", "c++"]


def assert_same_reports(path):
    quick, thorough = (elfvet("audit", path, "--format", "json", ALL_CHECKS, extra).stdout
                       for extra in ([], ["--no-shortcuts"]))
    assert '"status": "checked"' in quick
    assert quick.splitlines() == thorough.splitlines()
    return json.loads(quick)["files"][0]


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


def test_go_code_is_not_called_clean(tmp_path):
    case = build_case(ROOT / "tests/checks/go-inner-call.s", tmp_path)
    assert assert_same_reports(case.stripped)["checks"]["unwind"] == "not-applicable"


# Short functions, right and wrong. Each is tried with every directive, before its code and after it.
BODIES = {
    "aarch64": [
        "add x0, x0, 1", "mov x19, x0", "fmov d8, x0", "mov x1, x19", "mov x30, x0", "paciaz", "ret x1",
        "cbz x0, .+8; ret", "b elsewhere", "ldur x0, [sp, -16]", "mov x1, sp; ldur x0, [x1, -8]",
        "sub sp, sp, 8; bl puts; add sp, sp, 8", "str x30, [x18], 8",
    ],
    "x86_64": [
        "inc %eax", "mov %rdi, %rbx", "mov %rbx, %rdi", "test %edi, %edi; jz .+3; ret", "jmp elsewhere",
        "mov -136(%rsp), %rax", "push %rax; call *-200(%rsp); pop %rax", "call puts@PLT",
    ],
}
DIRECTIVES = {
    "aarch64": [".cfi_register 19, 20", ".cfi_register 30, 1", ".cfi_offset 72, -8", ".cfi_undefined 30",
                ".cfi_negate_ra_state", ".cfi_def_cfa 29, 0"],
    "x86_64": [".cfi_register 3, 0", ".cfi_offset 16, -16", ".cfi_undefined 16", ".cfi_def_cfa 6, 8"],
}
COMMON_DIRECTIVES = ["", ".cfi_def_cfa_offset 32", ".cfi_signal_frame"]


@pytest.mark.parametrize("binding", [".globl", ".local"])
@pytest.mark.parametrize("machine", BODIES)
def test_short_functions(machine, binding, tmp_path):
    lines = [".arch armv8.3-a"] if machine == "aarch64" else []
    lines += ["elsewhere: ret"]
    forms = itertools.product(BODIES[machine], COMMON_DIRECTIVES + DIRECTIVES[machine], (True, False))
    for number, (body, directive, comes_first) in enumerate(forms):
        code = f"{directive}; {body}" if comes_first else f"{body}; {directive}"
        lines += [f"{binding} f{number}; .type f{number}, %function; f{number}: .cfi_startproc",
                  f"{code}; ret", f".cfi_endproc; .size f{number}, . - f{number}"]
    (tmp_path / "short.s").write_text("\n".join(lines) + "\n")
    run(CROSS + "gcc" if machine == "aarch64" else "gcc", "-shared", "-nostdlib", "-Wl,--eh-frame-hdr",
        tmp_path / "short.s", "-o", tmp_path / "short.so")
    rules = {finding["rule"] for finding in assert_same_reports(tmp_path / "short.so")["findings"]}
    assert rules >= {"abi/below-stack", "unwind/wrong-cfa", "unwind/wrong-saved-register"}
    assert binding == ".local" or rules >= {"abi/clobbered-register", "abi/misaligned-call"}
