"""Each kind of owner gets its own remedy, and a guess is called one."""

import re

import pytest
from causes_support import PAC_RET, audited, callers, causes_of, compile_sources, link

from support.gaps import function, library
from support.tools import CROSS, ROOT, elfvet, run

UNDESCRIBED = """
    .globl by_hand
    .type by_hand, %function
    by_hand: stp x29, x30, [sp, -16]!
    bl other
    ldp x29, x30, [sp], 16
    ret
    .size by_hand, . - by_hand
"""


@pytest.fixture(scope="module")
def protected(tmp_path_factory):
    return compile_sources(tmp_path_factory.mktemp("protected"), {"main.c": callers("main", 12)}, PAC_RET)


def test_assembly_gets_the_instructions(protected, tmp_path):
    objects = compile_sources(tmp_path, {"hand.S": UNDESCRIBED}, "-g")
    pac_ret, unwind = causes_of(link(tmp_path / "lib.so", protected + objects), "pac-ret,unwind")
    assert (pac_ret["summary"], pac_ret["language"]) == ("hand.S lacks pac-ret", "assembly")
    assert "paciasp" in pac_ret["remedy"] and PAC_RET not in pac_ret["remedy"]
    assert ".cfi_startproc" in unwind["remedy"] and "GCC" not in unwind["remedy"]


def test_stripped_assembly_is_a_guess_with_both_remedies(protected, tmp_path):
    objects = compile_sources(tmp_path, {"hand.S": UNDESCRIBED})
    (cause,) = causes_of(link(tmp_path / "lib.so", protected + objects, "-s"), "pac-ret")
    assert (cause["language"], cause["guessed"]) == ("assembly", True)
    assert cause["remedy"].index("paciasp") < cause["remedy"].index(PAC_RET)


def test_an_object_that_lld_does_not_name_is_not_blamed_on_its_neighbour(protected, tmp_path):
    objects = protected + compile_sources(tmp_path, {"hand.S": UNDESCRIBED})
    (cause,) = causes_of(link(tmp_path / "lld.so", objects, linker="ld.lld-22"), "pac-ret")
    assert cause["guessed"] and "paciasp" in cause["remedy"] and PAC_RET not in cause["remedy"]
    (cause,) = causes_of(link(tmp_path / "bfd.so", objects), "pac-ret")
    assert (cause["source"], cause["guessed"]) == ("hand.o", False)


def test_an_attribute_is_not_taken_for_a_missing_option(tmp_path):
    exempt = '__attribute__((target("branch-protection=none"))) int odd(int x) { return other(x) + 9; }\n'
    objects = compile_sources(tmp_path, {"a.c": callers("a") + exempt}, PAC_RET)
    (cause,) = causes_of(link(tmp_path / "lib.so", objects), "pac-ret")
    assert cause["summary"] == "part of a.c lacks pac-ret"
    assert "attribute" in cause["remedy"] and PAC_RET not in cause["remedy"]


def test_a_wrong_table_in_compiled_code_is_the_fault_of_its_compiler(tmp_path):
    """The compiler's output is spoilt on its way to the assembler."""
    objects = []
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(callers(name))
        text = run(CROSS + "gcc", "-O2", "-S", f"{name}.c", "-o-", cwd=tmp_path).stdout
        objects += compile_sources(tmp_path, {f"{name}.s": text.replace("cfa_offset 16", "cfa_offset 32")})
    (cause,) = causes_of(link(tmp_path / "lib.so", objects), "unwind")
    assert (cause["functions"], cause["language"], cause["source"]) == (6, "c", None)
    assert f"a fault of this compiler ({cause['toolchain']})" in cause["remedy"]
    assert ".cfi" not in cause["remedy"]
    (cause,) = causes_of(link(tmp_path / "lib.so", objects, "-s"), "unwind")
    assert ".cfi_def_cfa_offset" in cause["remedy"] and "If the code was compiled" in cause["remedy"]


@pytest.mark.parametrize("flags, is_guess", [([], False), (["-s"], True)])
def test_no_option_is_offered_for_the_start_files(protected, tmp_path, flags, is_guess):
    init = ".globl _init\n.type _init, %function\n_init: ret\n.size _init, 4\n"
    path = link(tmp_path / "lib.so", compile_sources(tmp_path, {"crti.s": init}) + protected, *flags)
    causes = causes_of(path, "bti", "--require", "bti")
    (cause,) = [cause for cause in causes if "start-up" in cause["summary"]]
    assert cause["guessed"] == is_guess and PAC_RET not in cause["remedy"]


def test_static_functions_place_x86_code(tmp_path):
    """It has no mapping symbols, so a global function is placed by its neighbours."""
    def source(name):
        return (
            "void fill(char *);\n"
            f"__attribute__((noinline)) static void {name}_inner(void) {{ char b[64]; fill(b); }}\n"
            f"void {name}(void) {{ char b[64]; {name}_inner(); fill(b); }}\n"
        )

    options = {"compiler": "x86_64-linux-gnu-gcc"}
    good = compile_sources(tmp_path, {f"{n}.c": source(n) for n in "ac"}, "-fstack-protector-all", **options)
    bad = compile_sources(tmp_path, {f"{n}.c": source(n) for n in "bd"}, "-fno-stack-protector", **options)
    path = link(tmp_path / "lib.so", [good[0], bad[0], good[1], bad[1]], linker="x86_64-linux-gnu-ld")
    causes = causes_of(path, "stack-protector", "--require", "stack-protector")
    assert [(cause["source"], cause["functions"], cause["guessed"]) for cause in causes] == [
        ("b.c", 2, True),
        ("d.c", 2, True),
    ]


def test_nameless_code_is_known_by_the_file_that_it_mentions(protected, tmp_path):
    source = '#include <assert.h>\nint other(int);\nint f(int x) { assert(x > 5); return other(x) + 1; }\n'
    objects = compile_sources(tmp_path, {"vendored.c": source})
    (cause,) = causes_of(link(tmp_path / "lib.so", protected + objects, "-s"), "pac-ret")
    assert '"vendored.c"' in cause["evidence"] and cause["source"] is None


def go_table(names):
    """The header and the function table of Go 1.20, and its build information."""
    entries = "".join(f".long {name} - {names[0]}, .Lrecord - .Lfunctions\n" for name in names)
    return f"""
        .Lgo_end:
        .section .gopclntab, "aw"
        .Ltable: .long 0xfffffff1
        .byte 0, 0, 4, 8
        .quad {len(names)}, 0, {names[0]}, .Lnames - .Ltable, 0, 0, 0, .Lfunctions - .Ltable
        .Lfunctions: {entries}
        .long .Lgo_end - {names[0]}, 0
        .Lrecord: .long 0, 0
        .Lnames: .asciz "main.f"
        .section .go.buildinfo, "aw"
        .ascii "\\377 Go buildinf:\\10\\2"
        .zero 16
        .ascii "\\10go1.24.4"
    """


def test_go_has_none_and_its_c_part_stands_apart(tmp_path):
    names = [f"go{number}" for number in range(12)]
    go = [function(name, hidden=True) for name in names]
    path = library(tmp_path / "go.so", function("cgo"), *go, go_table(names), flags=["-s"])
    go_cause, c_cause, bti = causes_of(path, "pac-ret,bti")
    assert (go_cause["summary"], go_cause["functions"]) == ("Go has no pac-ret", 12)
    assert (go_cause["language"], go_cause["toolchain"]) == ("go", "Go 1.24.4")
    assert go_cause["remedy"].startswith("Go has none") and bti["summary"] == "Go has no BTI"
    assert c_cause["functions"] == 1 and PAC_RET in c_cause["remedy"]


@pytest.mark.parametrize("name", ["_ZN5crate1{}17h0123456789abcdefE", "_RNvCs1a2b3c_5crate1{}"])
def test_mangled_names_show_rust(tmp_path, name):
    parts = [function(name.format("f")), function("_ZN2ns1gEv"), function(name.format("h"))]
    rust, cxx = causes_of(library(tmp_path / "lib.so", *parts, flags=["-Wl,-x"]), "pac-ret")
    assert (rust["summary"], rust["functions"]) == ("the Rust code lacks pac-ret", 2)
    assert "-Zbranch-protection" in rust["remedy"] and PAC_RET not in rust["remedy"]
    assert cxx["language"] == "c++" and PAC_RET in cxx["remedy"]


@pytest.mark.parametrize("text, language", [("library/core/src/fmt/mod.rs", "rust"), ("ciphers", None)])
def test_stripped_rust_is_a_guess_that_needs_its_library(tmp_path, text, language):
    names = [f"method{number}" for number in range(8)]
    vtables = "".join(f".quad 0, 16, 8, {name}\n" for name in names)
    data = f'.section .data.rel.ro, "aw"\n{vtables}.section .rodata\n.ascii "{text}"\n'
    path = library(tmp_path / "lib.so", *(function(name, hidden=True) for name in names), data, flags=["-s"])
    (cause,) = causes_of(path, "pac-ret")
    assert (cause["language"], cause["guessed"]) == (language, language is not None)


def test_tables_in_c_are_not_taken_for_rust_that_panics_elsewhere(tmp_path):
    rust, ciphers = ([f"{prefix}{number}" for number in range(8)] for prefix in ("method", "cipher"))
    panics = "panics: .cfi_startproc\nadrp x0, .Lplace\nadd x0, x0, :lo12:.Lplace\nret\n.cfi_endproc\n"
    tables = "".join(f".quad 0, 16, 8, {name}\n" for name in rust + ciphers)
    data = f"""
        .section .data.rel.ro, "aw"
        {tables}
        .Lplace: .quad .Lpath, 23, 1
        .section .rodata
        .Lpath: .ascii "library/core/src/fmt.rs"
    """
    parts = [function(name, hidden=True) for name in rust] + [function("apart", signed=True)]
    parts += [".cfi_startproc\n.fill 70000, 4, 0xd503201f\nret\n.cfi_endproc\n"]
    parts += [function(name, hidden=True) for name in ciphers]
    causes = causes_of(library(tmp_path / "lib.so", panics, *parts, data, flags=["-s"]), "pac-ret")
    assert [(cause["language"], cause["functions"]) for cause in causes] == [("rust", 8), (None, 8)]


def test_a_finding_of_the_gate_has_a_cause(tmp_path):
    path = library(tmp_path / "lib.so")
    (cause,) = audited(path, "--checks", "ibt", "--require", "ibt")["causes"]
    assert cause["check"] == "gate" and "Audit the right build" in cause["remedy"]


def test_a_source_name_stays_text(tmp_path):
    path = library(tmp_path / "lib.o", '.file "a\\033[2J\\n\\377.c"\n', function("f"))
    text = elfvet("audit", "--checks", "pac-ret", path).stdout
    assert " cause: part of a\\x1b[2J\\x0a\\xff.c lacks" in text


def test_every_rule_of_a_topic_exists():
    named = set(re.findall(r'"([a-z-]+/[a-z-]+)"', (ROOT / "src/causes/topics.c").read_text()))
    assert named and named <= {line.split()[0] for line in elfvet("explain").stdout.splitlines()}
