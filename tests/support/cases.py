"""Assembly cases that carry their own answers.

A line that must get a finding ends in a comment such as `// expect: bti/missing-pad`, and any other
finding fails the test. `// witness` marks a line that some finding must name as a witness. Comments
on lines of their own may give `options:` for the audit, `link:` flags, `note:` rules expected for
the whole file, and `unchecked:` reasons; without the last, all of the code must be checked.
"""

import re
from dataclasses import dataclass

from support.tools import CROSS, ROOT, elfvet_json, run, symbol_addresses

MACROS = ROOT / "tests" / "support" / "macros"
MARK = re.compile(r"(?://|#) (?:expect: (.+)|witness)$")


@dataclass
class Case:
    linked: object
    stripped: object
    findings: set
    witnesses: set
    text: str

    def setting(self, name):
        return re.findall(rf"^(?://|#) {name}: (.+)$", self.text, re.MULTILINE)

    def words(self, name):
        return " ".join(self.setting(name)).split()


def build_case(source, folder, machine="aarch64"):
    """Marked lines get labels, which give their addresses and are then removed again."""
    prefix = CROSS if machine == "aarch64" else ""
    text = source.read_text()
    marks = {number: match.group(1) for number, line in enumerate(text.splitlines())
             if (match := MARK.search(line))}
    lines = [f"mark_{number}: {line}" if number in marks else line
             for number, line in enumerate(text.splitlines())]
    marked, case = folder / "marked", Case(folder / "linked", folder / "stripped", set(), set(), text)
    (folder / "case.s").write_text("\n".join(lines) + "\n")
    run("clang-22", f"--target={machine}-linux-gnu", "-c", "-I", MACROS / machine, folder / "case.s",
        "-o", folder / "case.o")
    link_flags = case.words("link") or ["-shared", "-Bsymbolic", "--eh-frame-hdr"]
    run(prefix + "ld", link_flags, folder / "case.o", "-o", marked)
    addresses = symbol_addresses(marked)
    for number, rules in marks.items():
        if rules:
            case.findings |= {(addresses[f"mark_{number}"], rule) for rule in rules.split()}
        else:
            case.witnesses.add(addresses[f"mark_{number}"])
    run(prefix + "objcopy", "--wildcard", "--strip-symbol=mark_*", marked, case.linked)
    run(prefix + "strip", marked, "-o", case.stripped)
    return case


def audit_file(path, *options):
    [report] = elfvet_json("audit", path, *options)["files"]
    return report


def located(report):
    """The (address, rule) of each finding that has an address."""
    return {(int(finding["address"], 16), finding["rule"]) for finding in report["findings"]
            if finding["address"]}


def check_case(case, checks):
    for path in (case.linked, case.stripped):
        report = audit_file(path, "--checks", checks, case.words("options"))
        witnesses = {int(witness["address"], 16) for finding in report["findings"]
                     for witness in finding["witness"]}
        whole_file = [finding["rule"] for finding in report["findings"] if not finding["address"]]
        assert located(report) == case.findings, path.name
        assert witnesses >= case.witnesses, path.name
        assert sorted(whole_file) == sorted(case.words("note")), path.name
        assert {entry["reason"] for entry in report["unchecked"]} == set(case.setting("unchecked")), path.name
