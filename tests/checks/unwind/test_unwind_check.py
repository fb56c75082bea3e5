"""The `unwind` check on assembly. A label such as `cfa_1:` marks where a finding must begin."""

import re

import pytest

from support.assembler import assemble
from support.tools import CROSS, QEMU, elfvet_json, run, symbol_addresses
from support.unwind import function, link, patched, section_offset, unwind_findings

RULES = {"cfa": "wrong-cfa", "saved": "wrong-saved-register", "state": "wrong-ra-state",
         "missing": "missing", "sync": "not-asynchronous"}
PUSH = "stp x29,x30,[sp,-16]!; .cfi_def_cfa_offset 16; .cfi_offset 29,-16; .cfi_offset 30,-8"
POP = "ldp x29,x30,[sp],16; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30"
FLIP = ".cfi_negate_ra_state"
FLIP_PC = ".cfi_negate_ra_state_with_pc"
X86_PUSH = "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp,-16"
X86_POP = "pop %rbp; .cfi_def_cfa_offset 8"
COLD = ".cfi_endproc; .type f.cold,%function; f.cold: .cfi_startproc"
IN_FRAME = ".cfi_def_cfa_offset 16; .cfi_offset 29,-16; .cfi_offset 30,-8"

# What stands in <angle brackets> mends the table. Each case is run without it, and with it.
FAULTS = {
    "early-return": ("a64", f"{PUSH}; cbnz x0,1f; <.cfi_remember_state>; {POP}; ret; <.cfi_restore_state>;"
                            f"cfa_1: 1: blr x0; {POP}; ret",
                     "the table says the CFA is sp+0, but it is sp+16"),
    "early-return-before-loop": ("a64", f"{PUSH}; cbnz x0,1f; <.cfi_remember_state>; {POP}; ret;"
                                        f"<.cfi_restore_state>; cfa_1: 1: blr x0; cbnz x0,1b; {POP}; ret",
                                 "but it is sp+16"),
    "no-flips": ("a64", f"paciasp; <{FLIP}>; state_1: {PUSH}; blr x0; {POP}; autiasp; <{FLIP}>; ret",
                 "the table says the return address is unsigned, but it is signed"),
    "no-second-flip": ("a64", f"paciasp; {FLIP}; {PUSH}; blr x0; {POP}; autiasp; <{FLIP}>; state_1: ret",
                       "is signed, but it is unsigned"),
    "flip-too-early": ("a64", f"{FLIP}; <{FLIP}>; state_1: paciasp; <{FLIP}>; {PUSH}; blr x0; {POP}; autiasp;"
                              f"{FLIP}; ret", "is signed, but it is unsigned"),
    "frame-too-early": ("x86", ".cfi_def_cfa_offset 16; <.cfi_def_cfa_offset 8>; cfa_1: "
                               f"{X86_PUSH}; call *%rdi; {X86_POP}; ret", "is sp+16, but it is sp+8"),
    "wrong-key": ("a64", f"<.cfi_b_key_frame>; state_1: pacibsp; {FLIP}; {PUSH}; blr x0; {POP}; retab",
                  "names the A key"),
    "flip-without-pc": ("a64", f"nop; <{FLIP_PC}>; paciasppc; state_1: {PUSH}; blr x0; {POP}; <{FLIP_PC}>;"
                               "autiasppc .-16; ret", "but it is signed-with-pc"),
    "wrong-signing-address": ("a64", f"nop; paciasppc; .cfi_escape 0x2b,2,<0x7c+>0; state_1: {PUSH};"
                                     f"blr x0; {POP}; retaasppc .-16", "signs nothing"),
    "cold-part-unsigned": ("a64", f"paciasp; {FLIP}; {PUSH}; cbz x0,f.cold; {POP}; retaa; {COLD}; {IN_FRAME};"
                                  f"<{FLIP}>; state_1: bl abort", "but it is signed"),
    "cold-part-frame": ("a64",
                        f"{PUSH}; cbz x0,f.cold; {POP}; ret; {COLD}; {IN_FRAME}; .cfi_def_cfa_offset 32;"
                        "<.cfi_def_cfa_offset 16>; cfa_1: bl abort", "is sp+32, but it is sp+16"),
    "wrong-slot": ("a64", f"{PUSH}; .cfi_offset 30,-16; <.cfi_offset 30,-8>; saved_1: blr x0; {POP}; ret",
                   "the return address is saved at [cfa-16], but it is saved at [cfa-8]"),
    "unannounced-save": ("a64", "str d8,[sp,-16]!; .cfi_def_cfa_offset 16; <.cfi_offset 72,-16>; fmov d8,x0;"
                                "saved_1: ldr d8,[sp],16; .cfi_def_cfa_offset 0; ret",
                         "v8 is unchanged, but the caller's value is saved at [cfa-16]"),
    "parked-in-register": ("a64", "cbz x0,1f; mov x9,x19; <.cfi_register 19,9>; mov x19,x0; saved_1:"
                                  "mov x19,x9; <.cfi_restore 19>; 1: ret", "the caller's value is in x9"),
    "parked-across-cpuid": ("x86", "mov %rbx,%rsi; <.cfi_register rbx,rsi>; cpuid; saved_1: xchg %rbx,%rsi;"
                                   "<.cfi_restore rbx>; ret", "the caller's value is in rsi"),
    "return-address-in-register": ("a64", "mov x19,x30; <.cfi_register 30,19>; blr x0; saved_1: ret x19",
                                   "is in x30, but it is in x19"),
    "frame-pointer-restored": ("a64",
                               f"{PUSH}; mov x29,sp; .cfi_def_cfa_register 29; blr x0; ldp x29,x30,[sp];"
                               "<.cfi_def_cfa_register 31>; cfa_1: add sp,sp,16; .cfi_def_cfa 31,0; ret",
                               "is fp+16, but it is sp+16"),
    "scalable-frame": ("a64", "addvl sp,sp,-2; .cfi_escape 0x0f,8,0x8f,0,0x92,46,0,0x38<+8>,0x1e,0x22;"
                              "cfa_1: addvl sp,sp,2; .cfi_def_cfa 31,0; ret", "but it is sp+0+32*vl/16"),
    "flip-outlives-return": ("a64", f"cbz x0,1f; pacibsp; .cfi_b_key_frame; {FLIP}; {PUSH}; blr x0; {POP};"
                                    f"retab; <{FLIP}>; state_1: 1: ret", "is signed, but it is unsigned"),
    "outlined-frame-pointer": ("a64", f"{PUSH}; bl 1f; .cfi_def_cfa 29,32; <.cfi_def_cfa 29,16>;"
                                      f"cfa_1: blr x0; .cfi_def_cfa 31,16; {POP}; ret; .cfi_endproc;"
                                      "1: .cfi_startproc; mov x29,sp; ret", "is fp+32, but it is fp+16"),
    "dynamic-sp": ("x86", f"{X86_PUSH}; mov %rsp,%rbp; <.cfi_def_cfa_register rbp>; sub %rsi,%rsp;"
                          "cfa_1: call *%rdi; leave; .cfi_def_cfa rsp,8; .cfi_restore rbp; ret",
                   "it is fp+16: sp has moved by a run-time amount"),
    "realigned": ("x86", f"{X86_PUSH}; mov %rsp,%rbp; <.cfi_def_cfa_register rbp>; and $-64,%rsp;"
                         "cfa_1: leave; .cfi_def_cfa rsp,8; ret", "sp has been realigned"),
    "empty-fde": ("x86", "push %rbx; <.cfi_def_cfa_offset 16>; cfa_1: pop %rbx; <.cfi_def_cfa_offset 8>; ret",
                  "is sp+8, but it is sp+16"),
    "push-in-loop": ("x86", f"{X86_PUSH}; mov %rsp,%rbp; <.cfi_def_cfa_register rbp>; cfa_1: 1: push %rax;"
                            "dec %edi; jnz 1b; leave; .cfi_def_cfa rsp,8; ret", "depends on the path"),
    "reused-slot": ("x86", f"{X86_PUSH}; {X86_POP}; <.cfi_restore rbp>; push %rax; .cfi_def_cfa_offset 16;"
                           "saved_1: pop %rax; .cfi_def_cfa_offset 8; ret", "the caller's value is in fp"),
    "push-on-another-stack": ("x86", "mov (%rdi),%rsp; <.cfi_def_cfa_offset 0>; cfa_1: push %rsi;"
                                     "<.cfi_def_cfa_offset 8>; ret", "it moves sp by -8"),
}

TOLERATED = {
    "late-saves": ("a64", "stp x19,x20,[sp,-32]!; .cfi_def_cfa_offset 32; str x30,[sp,16]; nop;"
                          ".cfi_offset 19,-32; .cfi_offset 20,-24; .cfi_offset 30,-16; mov x19,x0; blr x0;"
                          "ldr x30,[sp,16]; ldp x19,x20,[sp],32; .cfi_def_cfa_offset 0; ret"),
    "outlined-saves": ("a64", "str x30,[sp,-32]!; .cfi_def_cfa_offset 32; .cfi_offset 30,-32; bl 1f;"
                              ".cfi_offset 19,-16; .cfi_offset 20,-8; blr x0; ldp x19,x20,[sp,16];"
                              "ldr x30,[sp],32; .cfi_def_cfa_offset 0; ret; .cfi_endproc; 1: .cfi_startproc;"
                              "stp x19,x20,[sp,16]; ret"),
    "outlined-epilogue": ("a64", "mov x0,x19; ldr x19,[sp,16]; ret"),
    "outlined-epilogue-with-pop": ("a64", f"{PUSH}; blr x0; b 1f; .cfi_endproc; brk 0; cfa_1: 1:"
                                          ".cfi_startproc; ldp x29,x30,[sp],16; ret"),
    "global-register": ("a64", "cbz x1,1f; mov x0,x27; ldr x27,[x27,8]; str x0,[x27]; 1: ret"),
    "reload-after-scalable-probe-loop": (
        "a64", f"paciasp; {FLIP}; {PUSH}; mov x29,sp; .cfi_def_cfa_register 29; cntb x13; 1: cmp x13,1024;"
               "b.lt 2f; sub sp,sp,1024; str xzr,[sp]; sub x13,x13,1024; b 1b; 2: sub sp,sp,x13; blr x0;"
               "addvl sp,sp,1; ldp x29,x30,[sp],16; .cfi_escape 0x0f,2,0x8f,0; .cfi_restore 29;"
               f".cfi_restore 30; autiasp; {FLIP}; ret"),
    "probe-loop": ("a64", "sub x9,sp,16,lsl 12; .cfi_def_cfa 9,65536; 1: sub sp,sp,1,lsl 12; str xzr,[sp];"
                          "cmp sp,x9; b.ne 1b; .cfi_def_cfa_register 31; add sp,sp,16,lsl 12;"
                          ".cfi_def_cfa_offset 0; ret"),
    "call-that-does-not-return": ("x86", f"test %edi,%edi; jz 1f; {X86_PUSH}; call *%rsi; nop;"
                                         ".cfi_def_cfa_offset 8; .cfi_restore rbp; 1: ret"),
    "outermost-frame": ("x86", ".cfi_undefined rip; pop %rsi; and $-16,%rsp; call *%rdx; hlt"),
    "signal-frame": ("a64", ".cfi_signal_frame; sub sp,sp,16; mov x8,139; svc 0; brk 0"),
    "context-switch": ("x86",
                       "nop; .cfi_def_cfa rdi,0; .cfi_offset rbx,0; .cfi_offset rip,16; mov (%rdi),%rbx;"
                       "mov 8(%rdi),%rsp; jmp *16(%rdi)"),
    "return-to-handler": ("a64", "stp x0,x1,[sp,-16]!; .cfi_def_cfa_offset 16; .cfi_offset 0,-16;"
                                 ".cfi_offset 1,-8; ldp x0,x1,[sp],16; .cfi_def_cfa_offset 0;"
                                 "add sp,sp,x5; ret"),
    "another-functions-cold-part": ("a64", f"cbz x0,f.cold; ret; .cfi_endproc; .type g,%function; g:"
                                           f".cfi_startproc; {PUSH}; cbz x0,f.cold; {POP}; ret; {COLD};"
                                           f"{IN_FRAME}; bl abort"),
    "cold-part-after-nop": ("x86", f"{X86_PUSH}; jmp 1f; .cfi_endproc; .cfi_startproc; nop;"
                                   ".cfi_def_cfa_offset 16; .cfi_offset rbp,-16; 1: call abort"),
    "synchronous": ("a64", f"stp x29,x30,[sp,-16]!; sync_1: mov x29,sp; {IN_FRAME}; blr x0;"
                           "ldp x29,x30,[sp],16; ret"),
    "synchronous-save-moved-down": ("a64", f"sub sp,sp,16; {IN_FRAME}; sync_1: mov x1,x0; stp x29,x30,[sp];"
                                           "blr x1; ldp x29,x30,[sp],16; ret"),
    "synchronous-but-wrong": ("a64", f"stp x29,x30,[sp,-32]!; sync_1: mov x29,sp; {IN_FRAME}; cfa_1: nop;"
                                     "blr x0; ldp x29,x30,[sp],32; ret"),
    "no-table": ("a64", "ret; .cfi_endproc; .type leaf,%function; leaf: ret; .type bare,%function;"
                        "bare: missing_1: nop; stp x29,x30,[sp,-16]!; blr x0; ldp x29,x30,[sp],16; ret;"
                        ".cfi_startproc; ret"),
}


def build(folder, machine, body):
    source = function("f", body).replace(".size f,.-f", "")
    return link(folder / "a.so", assemble(folder / "a.o", source, machine))


def places(findings):
    return sorted((finding["rule"], int(finding["address"], 16)) for finding in findings)


def marked_places(path):
    return sorted((f"unwind/{RULES[name[:-2]]}", address)
                  for name, address in symbol_addresses(path).items() if name[:-2] in RULES)


def unmended(body):
    return re.sub("<.*?>", "", body)


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_found_once_and_its_twin_is_clean(tmp_path, name):
    machine, body, message = FAULTS[name]
    wrong = build(tmp_path, machine, unmended(body))
    findings = unwind_findings(wrong)
    assert places(findings) == marked_places(wrong)
    assert message in findings[0]["message"]
    assert unwind_findings(build(tmp_path, machine, re.sub("[<>]", "", body))) == []


@pytest.mark.parametrize("name", TOLERATED)
def test_only_the_marked_findings(tmp_path, name):
    path = build(tmp_path, *TOLERATED[name])
    assert places(unwind_findings(path)) == marked_places(path)


def test_finding_shows_its_range_in_an_object_too(tmp_path):
    build(tmp_path, "a64", unmended(FAULTS["no-flips"][1]))
    finding, = unwind_findings(tmp_path / "a.o")
    assert (finding["address"], finding["severity"], finding["function"]) == ("0x4", "error", "f")
    assert [witness["address"] for witness in finding["witness"]] == ["0x0", "0x10", "0x4"]


@pytest.mark.parametrize("machine, code", [
    ("a64", "paciasp; stp x29,x30,[sp,-32]!; .cfi_def_cfa_offset 16; str d8,[sp,16]; fmov d8,x0; mov x29,sp;"
            "blr x0; ldr d8,[sp,16]; ldp x29,x30,[sp],32; autiasp; ret"),
    ("x86", "push %rbx; .cfi_def_cfa_offset 24; mov %rdi,%rbx; sub $16,%rsp; call *%rdi; add $16,%rsp;"
            "pop %rbx; ret"),
], ids=["a64", "x86"])
def test_the_directives_that_findings_give_mend_the_table(tmp_path, machine, code):
    lines = [line if ".cfi" in line else f"at_{index}: {line}" for index, line in enumerate(code.split(";"))]
    for _ in range(2 * len(lines)):
        path = build(tmp_path, machine, ";".join(lines))
        findings = [finding for finding in unwind_findings(path) if "/wrong-" in finding["rule"]]
        if not findings:
            break
        advice = findings[0]["witness"][-1]
        [label] = [name for name, address in symbol_addresses(path).items()
                   if name.startswith("at_") and address == int(advice["address"], 16)]
        directive = advice["message"].split("`")[1]
        lines = [line.replace(f"{label}:", f"{directive}; {label}:") for line in lines]
    assert findings == [] and ".cfi_def_cfa " in "".join(lines) and ".cfi_offset" in "".join(lines)


def test_wrong_signing_state_really_crashes_the_unwinder(tmp_path):
    (tmp_path / "main.c").write_text("""
        #include <unwind.h>
        void f(void (*)(void));
        static _Unwind_Reason_Code step(struct _Unwind_Context *c, void *p) { return _URC_NO_REASON; }
        static void inner(void) { _Unwind_Backtrace(step, 0); }
        int main(void) { f(inner); return 0; }""")
    body = FAULTS["no-flips"][1]
    for variant, crashes in [(unmended(body), True), (re.sub("[<>]", "", body), False)]:
        build(tmp_path, "a64", variant)
        run(f"{CROSS}gcc", "-static", tmp_path / "main.c", tmp_path / "a.o", "-o", tmp_path / "main")
        # A signature is now and then all zeros.
        runs = (run(QEMU, "-seed", seed, tmp_path / "main", check=False, cwd=tmp_path) for seed in (1, 2, 3))
        assert any(result.returncode for result in runs) == crashes
        assert bool(unwind_findings(tmp_path / "a.o")) == crashes


@pytest.mark.parametrize("place, data", [(4, b"\x05"), (17, b"\x3a")], ids=["record", "instruction"])
def test_damage_is_reported_and_the_rest_is_checked(tmp_path, place, data):
    source = function("g", f"{PUSH}; {POP}; ret") + function("f", unmended(FAULTS["early-return"][1]))
    sound = link(tmp_path / "a.so", assemble(tmp_path / "a.o", source))
    offset = elfvet_json("unwind", "dump", sound)["functions"][0]["fde_offset"]
    record = section_offset(sound, ".eh_frame") + int(offset, 16)
    findings = unwind_findings(patched(sound, tmp_path / "b.so", record + place, data))
    damaged, wrong = (finding for finding in findings if finding["severity"] == "error")
    assert damaged["rule"] == "unwind/damaged" and f".eh_frame+{offset}:" in damaged["message"]
    assert (wrong["rule"], wrong["function"]) == ("unwind/wrong-cfa", "f")
