"""The pauth rules on the assembly cases beside this file, and when the check runs at all."""

from pathlib import Path

import pytest

from support.cases import MACROS, audit_file, build_case, check_case, located
from support.tools import CLANG_AARCH64, elfvet_json, run

HERE = Path(__file__).parent
INDIRECT_CALL = "int call(int (*function)(void)) { return function() + 1; }"
RULES = ["unprotected-branch", "untrusted-tail-call", "signing-oracle", "authentication-oracle"]


@pytest.mark.parametrize("source", sorted(HERE.glob("*.s")), ids=lambda path: path.stem)
def test_case(source, tmp_path):
    whole = tmp_path / source.name
    whole.write_text(source.read_text().replace('"pauth.inc"', f'"{HERE / "pauth.inc"}"'))
    check_case(build_case(whole, tmp_path), "pauth")


def build(folder, name, text, *flags):
    (folder / name).write_text(text)
    run(CLANG_AARCH64, "-c", "-O2", "-I", MACROS / "aarch64", *flags, folder / name, "-o", folder / "built.o")
    return folder / "built.o"


@pytest.mark.parametrize("platform, status",
                         [(0x10000002, "findings"), (1, "findings"), (0, "not-applicable")])
def test_it_runs_by_default_on_a_marked_file(platform, status, tmp_path):
    path = build(tmp_path, "marked.s", f"""
        .include "macros.inc"
        exported f; br x0; finish f
        .section .note.gnu.property, "a"
        .p2align 3
        .word 4, 24, 5; .asciz "GNU"; .word 0xc0000001, 16; .xword {platform}, 0
    """)
    assert audit_file(path)["checks"]["pauth"] == status


@pytest.mark.parametrize("protection", ["none", "standard"])
def test_a_file_without_the_abi_gets_one_note(protection, tmp_path):
    path = build(tmp_path, "plain.c", INDIRECT_CALL, f"-mbranch-protection={protection}")
    assert audit_file(path)["checks"]["pauth"] == "not-applicable"

    named = audit_file(path, "--checks", "pauth")
    assert named["checks"]["pauth"] == "absent"
    assert [(found["rule"], found["severity"]) for found in named["findings"]] == [("pauth/absent", "note")]

    required = audit_file(path, "--checks", "pauth", "--require", "pauth")
    assert [(found["rule"], found["severity"]) for found in required["findings"]] == [
        ("pauth/absent", "error"), ("pauth/unprotected-branch", "error")]


@pytest.mark.parametrize("rule", RULES)
def test_the_examples_of_explain_hold(rule, tmp_path):
    [explained] = elfvet_json("explain", f"pauth/{rule}")["rules"]
    found = {}
    for example in ("bad", "good"):
        text = f'.include "macros.inc"\nexported f\n{explained[example]}\nfinish f'
        report = audit_file(build(tmp_path, "example.s", text), "--checks", "pauth", "--require", "pauth")
        found[example] = {name for _, name in located(report)}
    assert f"pauth/{rule}" in found["bad"]
    assert found["good"] == set()
