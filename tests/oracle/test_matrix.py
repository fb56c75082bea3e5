"""The matrix passes a build only if every finding is explained and nearly all code is checked."""

import dataclasses

import pytest

from support.tools import ELFVET, run

from oracle.beliefs import Elfvet
from oracle.known_faults import KnownFault
from oracle.matrix import Subject, judge_subject
from oracle.toolchain import stripped

SOUND = "ret"
LATE_ROW = "push %rbx; pop %rbx; ret"
UNREADABLE = "ret; .fill 64, 1, 0x06"
FAULT = KnownFault("silent-push", "case", "unwind/wrong-cfa", code="pushq %rbx; >popq", function="planted")


def passes(code, faults, folder):
    library = folder / "case.so"
    source = f".globl planted; .type planted, @function; planted: .cfi_startproc; {code}; .cfi_endproc\n"
    run("gcc", "-shared", "-nostdlib", "-Wl,-z,noexecstack,-z,relro,-z,now", "-x", "assembler", "-",
        "-o", library, input=source)
    run("strip", library, "-o", stripped(library))
    return judge_subject(Subject("case", lambda: [library, stripped(library)]), Elfvet(ELFVET), faults)


@pytest.mark.parametrize("code, faults", [(SOUND, []), (LATE_ROW, [FAULT])])
def test_passes(code, faults, tmp_path):
    assert passes(code, faults, tmp_path)


@pytest.mark.parametrize("code, faults, complaint", [
    (LATE_ROW, [], "1 unexplained"),
    (LATE_ROW, [dataclasses.replace(FAULT, code="subq")], "1 unexplained"),
    (LATE_ROW, [dataclasses.replace(FAULT, function="other")], "1 unexplained"),
    (LATE_ROW, [dataclasses.replace(FAULT, builds="other")], "1 unexplained"),
    (SOUND, [FAULT], "silent-push is not found"),
    (UNREADABLE, [], "coverage is low"),
])
def test_fails(code, faults, complaint, tmp_path, capsys):
    assert not passes(code, faults, tmp_path)
    assert capsys.readouterr().out.count(complaint) == 2
