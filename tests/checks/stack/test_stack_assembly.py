"""Assembly with the expected rule in a comment on each offending line."""

import re

import pytest

from stack_support import HERE, audit, errors, shared_library
from support.tools import symbol_addresses

EXPECTATION = re.compile(r"^(.*?)\s*(?://|#) expect: (\S+)$", re.MULTILINE)
FUNCTION = ".globl f\n.type f, %function\nf:\n"


@pytest.mark.parametrize("check", ["clash", "protector"])
@pytest.mark.parametrize("machine", ["aarch64", "x86-64"])
def test_findings_are_exactly_the_marked_ones(tmp_path, machine, check):
    source = (HERE / f"{check}-{machine.replace('-', '_')}.s").read_text()
    rules = {f"marked_{match.start()}": match[2] for match in EXPECTATION.finditer(source)}
    labelled = EXPECTATION.sub(lambda match: f"marked_{match.start()}: {match[1]}", source)
    library = shared_library(tmp_path, machine, labelled)
    addresses = symbol_addresses(library)

    report = audit(library, f"stack-{check}")

    found = {(int(finding["address"], 16), finding["rule"]) for finding in report["findings"]}
    assert found == {(addresses[label], rule) for label, rule in rules.items()}
    assert all(finding["witness"] for finding in report["findings"])
    assert report["coverage"]["incomplete_functions"] == 0


def test_witnesses_show_both_ends_of_the_gap(tmp_path):
    library = shared_library(tmp_path, "x86-64", FUNCTION + """
        probe: push %rbx
        step: sub $5000, %rsp
        access: movq $0, 8(%rsp)
        ud2
    """)
    addresses = symbol_addresses(library)

    [finding] = audit(library, "stack-clash")["findings"]

    assert int(finding["address"], 16) == addresses["step"]
    assert "4992 bytes" in finding["message"]
    witnesses = [int(step["address"], 16) for step in finding["witness"]]
    assert witnesses == [addresses["probe"], addresses["access"]]
    assert audit(library, "stack-clash", "--guard-size", "8192")["checks"]["stack-clash"] == "clean"


def test_a_context_switch_is_incomplete_and_no_finding(tmp_path):
    library = shared_library(tmp_path, "x86-64", FUNCTION + "mov 8(%rdi), %rsp\npush %rax\ncall *%rsi\nud2\n")

    report = audit(library, "stack-clash")

    assert report["findings"] == []
    assert report["checks"]["stack-clash"] == "incomplete"


def test_a_loop_that_leaves_probes_to_its_callees_is_a_note(tmp_path):
    loop = "1: sub sp, sp, #64\nblr x19\ncbnz x0, 1b\nbrk #1\n"
    library = shared_library(tmp_path, "aarch64", FUNCTION + loop)

    report = audit(library, "stack-clash")

    assert [finding["rule"] for finding in report["findings"]] == ["stack-clash/unbounded-allocation"]
    assert errors(report) == []


@pytest.mark.parametrize("epilogue", ["mov (%rdi), %rsp", "add $8, %rsp", "add $40, %rsp"])
def test_exit_on_another_frame_is_incomplete_and_not_an_error(tmp_path, epilogue):
    library = shared_library(tmp_path, "x86-64", FUNCTION + f"""
        sub $24, %rsp
        mov %fs:40, %rax
        mov %rax, 8(%rsp)
        {epilogue}
        ret
    """)

    report = audit(library, "stack-protector")

    assert not errors(report)
    assert report["coverage"]["incomplete_functions"] == 1


def test_a_size_that_a_saved_sp_may_expose_is_not_checked(tmp_path):
    """GCC works out the remainder before a loop, and saves sp for each round. Or is %rdi an argument?"""
    library = shared_library(tmp_path, "x86-64", """
        .globl hoisted_remainder
        .type hoisted_remainder, @function
        hoisted_remainder:
        push %rbp; mov %rsp, %rbp; sub $32, %rsp
        and $0xff0, %edi; mov %rdi, -8(%rbp)
        1: mov %rsp, %rdi; mov %rdi, -16(%rbp)
        call other@PLT
        mov -8(%rbp), %rax; sub %rax, %rsp; orq $0, (%rsp)
        call other@PLT
        mov -16(%rbp), %rsp
        test %eax, %eax; jne 1b
        leave; ret
    """)

    report = audit(library, "stack-clash")

    assert report["findings"] == [] and report["checks"]["stack-clash"] == "incomplete"
