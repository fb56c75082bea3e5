"""The functions that are listed for lack of a canary, against those that GCC gives one."""

import re

import pytest

from support.cases import audit_file
from support.tools import CROSS, ROOT, elfvet, elfvet_json, run

SOURCE = """
#include <stdarg.h>
#include <stdio.h>
struct big { long words[8]; };
void use(void *);
void take(struct big);
void *kept;
void array(void) { char bytes[32]; use(bytes); }
int scalar(void) { int value; use(&value); return value; }
void stored(void) { long value = 0; kept = &value; use(0); }
void variable(int size) { char bytes[size]; use(bytes); }
int indexed(int i, int j) { volatile int slots[16]; slots[i] = 1; return slots[j]; }
void print(const char *text, ...) { va_list list; va_start(list, text); vprintf(text, list); va_end(list); }
int parameter(int value) { use(&value); return value; }
int passes_on(const char *format, va_list list) { return vprintf(format, list) + 1; }
int by_value(struct big *big) { take(*big); return 1; }
int spills(int a, int b) { use(0); return a + b; }
"""


def listed(compiler, option, folder):
    (folder / "a.c").write_text(SOURCE)
    run(compiler, "-O2", "-shared", "-fPIC", "-nostdlib", option, folder / "a.c", "-o", folder / "a.so")
    report = audit_file(folder / "a.so", "--checks", "stack-protector", "--require", "stack-protector")
    return {finding["function"] for finding in report["findings"] if finding["rule"].endswith("-function")}


@pytest.mark.parametrize("compiler", ["gcc", CROSS + "gcc"])
def test_the_list_is_what_gcc_would_guard(compiler, tmp_path):
    assert listed(compiler, "-fstack-protector-strong", tmp_path) == set()
    listing = run("llvm-objdump-22", "-d", "-j", ".text", tmp_path / "a.so").stdout
    bodies = re.findall(r"^\w+ <(\w+)>:\n((?:.+\n)*)", listing, re.MULTILINE)
    guarded = {name for name, body in bodies if "__stack_chk_fail" in body}
    assert len(guarded) >= 6
    assert listed(compiler, "-fno-stack-protector", tmp_path) == guarded


def test_nothing_is_listed_unless_it_is_required(tmp_path):
    listed("gcc", "-fno-stack-protector", tmp_path)
    report = audit_file(tmp_path / "a.so", "--checks", "stack-protector")
    assert [finding["rule"] for finding in report["findings"]] == ["stack-protector/absent"]


def test_the_summary_gives_the_share(tmp_path):
    source = ROOT / "tests/checks/known/protections/canary-missing-in-one-function.c"
    run("gcc", "-O2", "-fstack-protector-strong", "-shared", "-fPIC", source, "-o", tmp_path / "a.so")
    audit = ["audit", tmp_path / "a.so", "--require", "stack-protector"]
    assert "a canary in 50% of the functions that need one (1 of 2)" in elfvet(*audit, status=1).stdout
    elfvet(*audit, "--format", "json", "-o", tmp_path / "report.json")
    [merged] = elfvet_json("merge", tmp_path / "report.json", schema="audit")["files"]
    assert merged["canaries"] == {"present": 1, "lacking": 1}
