"""The true findings of the matrix. Each kind was read in the code, and docs/oracles.md describes it."""

import fnmatch
import re
from dataclasses import dataclass

from .beliefs import Json


@dataclass(frozen=True)
class KnownFault:
    """A finding counts only if it shows the evidence. All after `builds` are regular expressions."""

    name: str
    builds: str  # shell patterns, of which "!" excludes. Every such build must show the fault.
    rule: str
    code: str = ""  # in the instructions around the finding, joined by "; ", with ">" before its own
    function: str = ".*"
    message: str = ""

    def is_expected_in(self, build: str) -> bool:
        matching = [pattern for pattern in self.builds.split() if fnmatch.fnmatch(build, pattern.lstrip("!"))]
        return bool(matching) and not any(pattern.startswith("!") for pattern in matching)

    def explains(self, finding: Json, function: str) -> bool:
        code = "; ".join((">" if line["address"] == finding["address"] else "") + line["text"]
                         for line in finding.get("code", []))
        return bool(re.fullmatch(self.rule, finding["rule"]) and re.fullmatch(self.function, function)
                    and re.search(self.message, finding["message"]) and re.search(self.code, code))


WITH_IBT = "*-x86-64-gcc-* *-x86-64-clang-* !*-static* !*-thunks !*-retpoline"

IN_TOOLCHAINS = [
    KnownFault("clang-split-handler", "yaml-aarch64-clang-O2-split", "bti/missing-pad", code="bti j; nop; >",
               message="exception handler"),
    KnownFault("clang-outlined-call", "*-aarch64-clang-Oz* *-aarch64-clang-O2-outlined",
               "unwind/wrong-saved-register", code=r"mov (x\d+), x30; bl \w+; >mov x30, \1"),
    KnownFault("clang-early-saves", "lua-x86-64-clang-O1-block-sections", "unwind/wrong-saved-register",
               message=r"(\w+) is saved at .* but the caller's value is in \1\b"),
    KnownFault("clang-indirect-setjmp", "lua-x86-64-clang-O2-large", "ibt/missing-pad",
               code=r"callq \*%\w+; >", message="after setjmp"),
    KnownFault("gcc-push-pop", "lua-x86-64-gcc-Oz", "unwind/wrong-cfa", code=r"pushq \$\S+; >"),
    KnownFault("lld-unsorted-index", "lua-x86-64-clang-O2-large", "unwind/damaged", message="not sorted"),
    KnownFault("llvm-late-pop", "ripgrep-x86-64-debian", "unwind/wrong-cfa", code=r"addq \$\w+, %rsp; >cmp"),
    KnownFault("llvm-merged-pop", "ripgrep-aarch64-debian", "unwind/wrong-cfa",
               code=r"ld[rp] [^;]*\[sp\], #\w+; >", message=r"but it is sp\+0\b"),
    # The row comes before the push, and sometimes as early as the function's entry.
    KnownFault("llvm-merged-push", "ripgrep-aarch64-debian", "unwind/wrong-cfa",
               code=r"^>|>.*st[rp] [^;]*\[sp, #-\w+\]!", message=r"but it is sp\+0\b"),
    KnownFault("llvm-late-save", "ripgrep-aarch64-debian", "unwind/wrong-saved-register",
               code=r">.*st[rp] [^;]*x30[^;]*\[sp", message="return address is saved at .* but it is in x30"),
    KnownFault("go-never-signs", "age-aarch64-debian", "pac-ret/unprotected-(return|tail-call)",
               code=r"^(?!.*(aut|reta)).*(ld\w+ [^;]*x30|blr? )"),
]

# Each static build has a dynamic twin of the same objects, where these excuse nothing.
IN_RUNTIMES = [
    KnownFault("start-files-unmarked", WITH_IBT, "ibt/absent"),
    KnownFault("start-files-without-pads", WITH_IBT, "ibt/missing-pad", function="_start|_init|_fini"),
    KnownFault("unmarked-plt", "*-x86-64-*-large*", "ibt/missing-pad", function="",
               code=r">jmpq \*\w+\(%rip\)"),
    KnownFault("runtime-unprobed", "*-static*", "stack-clash/.*",
               code=r">(subq \S+, %rsp|sub sp, sp, x|mov sp, x)"),
    KnownFault("glibc-a64fx-without-pads", "*-aarch64-*-static*", "bti/missing-pad",
               function=r"__mem\w+_a64fx", code=">cntb"),
    KnownFault("glibc-lazy-binding", "*-aarch64-*-static*", "pac-ret/unprotected-tail-call|unwind/wrong-.*",
               function="_dl_runtime_resolve"),
    KnownFault("glibc-undescribed-push", "*-x86-64-*-static*", "unwind/wrong-cfa",
               function="__mpn_(add|sub)mul_1", code="pushq %rbx; >"),
]

IN_ASSEMBLY = [
    KnownFault("unsigned-assembly", "dav1d-aarch64-debian gmp-aarch64-debian openssl-aarch64-debian",
               "pac-ret/unprotected-return", code=r"ldp x29, x30, \[sp(?!.*aut).*>ret(;|$)"),
    KnownFault("unprobed-frame", "dav1d-x86-64-debian", "stack-clash/unprobed-gap",
               code=r">subq \$0x\w{4,}, %rsp"),
    KnownFault("unprobed-allocation", "dav1d-x86-64-debian openssl-*-debian",
               "stack-clash/unbounded-allocation", code=r">(subq %\w+, %rsp|mov sp, x|sub sp, x)"),
    KnownFault("openssl-undescribed-step", "openssl-x86-64-debian", "unwind/wrong-cfa",
               code=r"(pushq %\w+|pushfq|leaq -?\w+\(%rsp\), %rsp|subq \S+, %rsp); >"),
    KnownFault("openssl-undescribed-frame", "openssl-x86-64-debian", "unwind/wrong-cfa",
               code=r"popq %rbp; vzeroupper; rep +retq; >", message=r"CFA is sp\+8, but it is fp\+16"),
    KnownFault("openssl-misplaced-save", "openssl-x86-64-debian", "unwind/wrong-saved-register",
               code=r"subq \$0x120, %rsp; andq \$-0x100, %rsp"),
]

KNOWN_FAULTS = IN_TOOLCHAINS + IN_RUNTIMES + IN_ASSEMBLY
