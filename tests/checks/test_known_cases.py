"""Faults that are easy to miss, and sound code that is easy to blame. Each file says which it is.

A row of cases.tsv has a file, a shell command that builds `t` from "$1", options for the audit, and terms:

    RULE@FUNCTION    an error or warning whose rule starts with RULE; without @FUNCTION, anywhere
    !RULE@FUNCTION   no such finding
    CHECK=STATUS     the check's status
"""

import pytest

from support.cases import audit_file
from support.tools import CLANG_AARCH64, CROSS, ROOT, run

TOOLS = f"A64={CROSS}gcc; CLANG64='{' '.join(CLANG_AARCH64)} -fuse-ld=lld'; "
ROWS = [(table.parent, *line.split("\t")) for table in sorted(ROOT.glob("tests/checks/known/*/cases.tsv"))
        for line in table.read_text().splitlines()]


def holds(term, report):
    if "=" in term:
        check, status = term.split("=")
        return report["checks"][check] == status
    rule, _, function = term.lstrip("!").partition("@")
    is_found = any(finding["severity"] != "note" and finding["rule"].startswith(rule)
                   and function in ("", finding["function"]) for finding in report["findings"])
    return is_found != term.startswith("!")


@pytest.mark.parametrize("folder, name, build, options, terms", ROWS, ids=[row[1] for row in ROWS])
def test_case(folder, name, build, options, terms, tmp_path):
    run("sh", "-ec", TOOLS + build, "sh", folder / name, cwd=tmp_path)
    report = audit_file(tmp_path / "t", options.split())
    assert [term for term in terms.split() if not holds(term, report)] == []
    assert audit_file(tmp_path / "t", options.split(), "--no-shortcuts") == report
