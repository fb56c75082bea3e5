"""Random functions, judged by elfvet, by BOLT and by a model that accounts for every difference."""

import collections
import os
import re
from random import Random

import pytest
from pauth_functions import assembly, make_function
from pauth_model import IMPROVEMENTS, findings

from support.cases import audit_file, located
from support.tools import CLANG_AARCH64, ROOT, run, symbol_addresses

COUNT = int(os.environ.get("PAUTH_FUNCTIONS", 4000))
SEED = int(os.environ.get("PAUTH_SEED", 1))
BOLT_RULES = {
    "non-protected call found": "unprotected-branch",
    "untrusted link register found before tail call": "untrusted-tail-call",
    "signing oracle found": "signing-oracle",
    "authentication oracle found": "authentication-oracle",
}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("pauth"), Random(SEED)
    functions = {f"f{number}": make_function(random, f"f{number}") for number in range(COUNT)}
    program = folder / "functions"
    (folder / "functions.s").write_text(assembly(functions))
    run(CLANG_AARCH64, "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--emit-relocs,--no-relax",
        folder / "functions.s", "-o", program)
    addresses, steps_at = symbol_addresses(program), {}
    for name, steps in functions.items():
        address = addresses[name]
        for index, step in enumerate(steps):
            steps_at[address] = (name, index)
            address += step.size
    return program, functions, steps_at


def by_function(reports, steps_at):
    grouped = collections.defaultdict(set)
    for address, rule in reports:
        name, index = steps_at[address]
        grouped[name].add((index, rule))
    return grouped


def bolt_reports(program, options):
    output = run("llvm-bolt-binary-analysis-22", "--scanners=pauth", options, program).stdout
    reports = re.findall(r"^GS-PAUTH: (.+?) in function .* at address (\w+)$", output, re.MULTILINE)
    return [(int(address, 16), BOLT_RULES[text]) for text, address in reports if text in BOLT_RULES]


@pytest.mark.parametrize("fpac", [False, True], ids=["plain", "fpac"])
def test_we_differ_from_bolt_only_by_the_documented_improvements(generated, fpac):
    program, functions, steps_at = generated
    options = ["--auth-traps-on-failure"] * fpac
    report = audit_file(program, "--checks", "pauth", options)
    ours = by_function([(address, rule.split("/")[1]) for address, rule in located(report)], steps_at)
    bolts = by_function(bolt_reports(program, options), steps_at)
    reasons = collections.Counter()
    for tool, found, better in (("elfvet", ours, IMPROVEMENTS), ("BOLT", bolts, set())):
        wrong = [f"{[step.text for step in steps]}: {tool} gives {found[name]}"
                 for name, steps in functions.items() if found[name] != findings(steps, better, fpac)]
        assert not wrong, "\n".join(sorted(wrong, key=len)[:10])
    for name, steps in functions.items():
        assert ours[name] <= bolts[name], name
        if ours[name] != bolts[name]:
            reasons.update(improvement for improvement in IMPROVEMENTS
                           if findings(steps, IMPROVEMENTS - {improvement}, fpac) != ours[name])
    print(f"elfvet {sum(map(len, ours.values()))}, BOLT {sum(map(len, bolts.values()))}, {dict(reasons)}")
    assert not report["unchecked"]
    assert [finding["function"] for finding in report["findings"] if not finding["witness"]] == []
    assert len({rule for found in ours.values() for _, rule in found}) == len(BOLT_RULES) - fpac
    assert fpac or set(reasons) == IMPROVEMENTS


def test_the_manual_explains_every_improvement():
    manual = (ROOT / "docs" / "pauth.md").read_text()
    assert [improvement for improvement in IMPROVEMENTS if f"| {improvement} |" not in manual] == []
