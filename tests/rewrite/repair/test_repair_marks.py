"""A header or a mark is changed only on proof that the code is ready."""

import re
import signal

import pytest

from support.repairs import accepted_flips, assemble, demand, repair, run_on
from support.rewrites import PROGRAMS, WITH_BTI, build, patched_copy, sections
from support.tools import elfvet, elfvet_json, run

from oracle.debian import AARCH64, MACHINES, X86_64

on_each_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.name)

PLAIN = "int main(void) { return 0; }"
NESTED = """
__attribute__((noinline)) int apply(int (*function)(int)) { return function(1); }
int main(int argc, char **argv) { int add(int value) { return value + argc; } return apply(add) != 2; }
"""


def compile_c(machine, text, output, *flags):
    run(f"{machine.triple}-gcc", "-s", list(flags), "-x", "c", "-", "-o", output, input=text)
    return output


def stack_flags(path):
    return re.findall(r"GNU_STACK(?: +0x\w+){5} +(\w+)", run("readelf", "-lW", path).stdout)


def features(path):
    return re.findall(r"feature: (.*)", run("readelf", "-n", path).stdout)


@on_each_machine
def test_the_stack_is_protected(tmp_path, machine):
    result = repair(compile_c(machine, PLAIN, tmp_path / "program", "-z", "execstack"), "--fix", "nx")
    assert (stack_flags(result.old), stack_flags(result.new)) == (["RWE"], ["RW"])
    run_on(machine, result.new)
    assert elfvet_json("verify", result.old, result.new, status=0)["additions"]["stack_protected"]


def test_a_missing_stack_header_is_added(tmp_path):
    run("gcc", "-shared", "-nostdlib", "-x", "assembler", "-", "-o", tmp_path / "library",
        input=".globl f\nf: ret\n")
    result = repair(tmp_path / "library", "--fix", "nx")
    assert (stack_flags(result.old), stack_flags(result.new)) == ([], ["RW"])


@on_each_machine
@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-Os", "-no-pie", "-fno-pie"]], ids=" ".join)
def test_a_trampoline_keeps_the_stack_executable(tmp_path, machine, flags):
    result = repair(compile_c(machine, NESTED, tmp_path / "program", *flags), "--fix", "nx", status=1)
    assert "trampoline" in result.left["nx", None]
    assert result.new.read_bytes() == result.old.read_bytes()

    flags_offset = result.old.read_bytes().index(b"\x51\xe5\x74\x64\x07") + 4
    report = elfvet_json("verify", result.old, patched_copy(result.old, {flags_offset: b"\x06"}), status=1)
    assert [fault["kind"] for fault in report["faults"]] == ["mark"]


READY = {
    X86_64: "exported f\nendbr64\nret",
    AARCH64: "exported f\nbti c\nret",
}


@pytest.mark.parametrize("machine, marks, shown",
                         [(X86_64, ["ibt", "shstk"], "IBT, SHSTK"), (AARCH64, ["bti", "gcs"], "BTI")])
def test_ready_code_is_marked(tmp_path, machine, marks, shown):
    library = assemble(machine, READY[machine], tmp_path / "library", "-shared")
    result = repair(library, "--fix", "nx,bti,ibt,gcs,shstk")
    assert result.added["marks"] == marks
    note = sections(result.new)[".note.gnu.property"]
    assert accepted_flips(result, note.offset, note.size - 4) == [
        (note.offset + note.size - 8, bit) for bit in ((0, 1) if machine == X86_64 else (0, 2))]

    run(f"{machine.triple}-strip", result.new)
    assert features(result.new)[0].startswith(shown)
    assert [demand(result.new, mark)["checks"][mark] for mark in marks] == ["clean", "clean"]


def test_other_properties_are_kept(tmp_path):
    library = assemble(X86_64, "features 1\n" + READY[X86_64], tmp_path / "library", "-shared",
                       "-Wl,-z,x86-64-v2")
    new = repair(library, "--fix", "shstk").new
    assert features(new) == ["IBT, SHSTK"] and "x86-64-v2" in run("readelf", "-n", new).stdout
    assert run("readelf", "-lW", new).stdout.count(" NOTE ") == run("readelf", "-lW",
                                                                    library).stdout.count(" NOTE ")


@pytest.mark.parametrize("machine, fix, code, reason", [
    (X86_64, "ibt", "nop\nret", "exported function has no landing pad"),
    (X86_64, "shstk", "push %rdi\nret", "return goes to an address that the function pushed itself"),
    (X86_64, "shstk", "mov %rdi, %rsp\nret", "return address was lost sight of"),
    (AARCH64, "gcs", "adr x30, 1f\nret\n1: brk #1", "return goes elsewhere than to the newest open call"),
])
def test_what_stands_in_the_way_is_named(tmp_path, machine, fix, code, reason):
    library = assemble(machine, f"exported f\n{code}\nfinish f", tmp_path / "library", "-shared")
    result = repair(library, "--fix", fix, status=1)
    assert result.left[fix, "f"] == reason
    assert result.new.read_bytes() == library.read_bytes()


def test_the_bti_mark_is_enforced(tmp_path):
    program = build(tmp_path, "attacks.c", *WITH_BTI[:-1], "-Wl,-z,now")
    result = repair(program, "--fix", "bti")
    assert result.added["marks"] == ["bti"]
    assert run_on(AARCH64, result.new).stdout == run_on(AARCH64, program).stdout
    assert run_on(AARCH64, program, "jump").stdout == "hijacked\n"
    assert run_on(AARCH64, result.new, "jump", check=False).returncode == -signal.SIGILL


def test_bad_requests_are_refused(tmp_path):
    library = assemble(X86_64, READY[X86_64], tmp_path / "library", "-shared")
    go = assemble(X86_64, READY[X86_64] + '\n.section .gopclntab, "a"\n.long 0', tmp_path / "go", "-shared")
    for arguments, cause in [
        ([library, "--fix", "relro"], "relro cannot be mended"),
        ([library, "--fix", "bti"], "x86-64, which has no bti"),
        ([library, "--skip", "nothing"], "there is no function 'nothing'"),
        ([go], "its runtime keeps tables of code addresses"),
        ([PROGRAMS / "start.s"], "ELF"),
    ]:
        assert cause in elfvet("repair", *arguments, "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()
    elfvet("repair", library, "-o", library, status=2)


def test_a_library_without_code_is_refused_but_can_be_compared(tmp_path):
    library = assemble(X86_64, ".data\n.quad 1\n", tmp_path / "library", "-shared")
    assert "no machine code" in elfvet("repair", library, "-o", tmp_path / "new", status=2).stderr
    elfvet("verify", library, library, status=0)
    changed = patched_copy(library, {sections(library)[".data"].offset: b"\2"})
    assert "not a faithful rewrite" in elfvet("verify", library, changed, status=1).stdout
