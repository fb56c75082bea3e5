"""Each rule's bad example gets that rule's finding, and its good example gets none from the check."""

import pytest

from support.assembler import assemble
from support.tools import ROOT, elfvet_json, run

RULES = [rule for rule in elfvet_json("explain")["rules"] if rule["bad"]]
LOAD_GUARD = "adrp x19, :got:__stack_chk_guard; ldr x19, [x19, :got_lo12:__stack_chk_guard]; ldr x1, [x19]"
FAIL = "fail: bl __stack_chk_fail"

# The rest of the function, for the examples that are only a part of one.
SURROUNDINGS = {
    "bti/missing-pad": "{}\n.data; .xword callback; .text",
    "bti/wrong-pad": "bti c\n{}\nret",
    "ibt/missing-pad": "{}\n.data; .quad callback; .text",
    "stack-clash/unprobed-gap": "{}\nadd sp, sp, #32, lsl #12; ret",
    "stack-clash/unbounded-allocation": "mov x9, sp\n{}\nstr xzr, [sp]; mov sp, x9; use_heap: ret",
    "stack-protector/exposed-return-address": f"{LOAD_GUARD}\n{{}}\nmov x0, sp; bl fill; brk #1",
    "stack-protector/unchecked-exit":
        f"stp x29, x30, [sp, #-32]!; {LOAD_GUARD}\n{{}}\nldp x29, x30, [sp], #32; ret; {FAIL}",
    "stack-protector/unprotected-function":
        f"stp x29, x30, [sp, #-48]!; {LOAD_GUARD}; sub sp, sp, #32\n{{}}\n"
        f"add sp, sp, #32; ldp x29, x30, [sp], #48; ret; {FAIL}",
    "unwind/wrong-cfa": ".cfi_startproc\n{}\nbrk #1",
    "unwind/wrong-saved-register":
        ".cfi_startproc; sub sp, sp, #32; .cfi_def_cfa_offset 32\n{}\n"
        "ldr x19, [sp, #16]; add sp, sp, #32; .cfi_def_cfa_offset 0; .cfi_restore x19; ret",
    "unwind/wrong-ra-state": ".cfi_startproc\n{}\n.cfi_def_cfa_offset 16; brk #1",
    "unwind/missing": "{}\nbl helper; brk #1",
}


def reported_rules(folder, rule, kind):
    check = rule["id"].split("/")[0]
    machine = "x86_64" if check in ("ibt", "shstk") else "aarch64"
    body = SURROUNDINGS.get(rule["id"], "{}").format(rule[kind])
    if ".cfi_startproc" in body:
        body += "\n.cfi_endproc"
    source = f'.include "macros.inc"\nfeatures 7\nexported example\n{body}\nfinish example\n'
    assemble(folder / "example.o", source, machine, ["-I", ROOT / "tests/support/macros" / machine])
    run("ld.lld-22", "-shared", "-z", "now", folder / "example.o", "-o", folder / "example.so")
    [report] = elfvet_json("audit", "--checks", check, "--require", check, folder / "example.so")["files"]
    assert not report["unchecked"]
    return {finding["rule"] for finding in report["findings"] if finding["address"]}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["id"])
def test_the_examples_of_a_rule(tmp_path, rule):
    assert rule["id"] in reported_rules(tmp_path, rule, "bad")
    assert not reported_rules(tmp_path, rule, "good")
