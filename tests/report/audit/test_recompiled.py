"""--baseline on stripped files whose functions were compiled again. Their symbols are the oracle."""

import json
import random

import pytest

from support.gaps import audit, audit_json, function, library, open_findings
from support.tools import elfvet_json, run, symbol_addresses

MACHINES = {
    "aarch64": (["-mbranch-protection=pac-ret"], "pac-ret", 'target("branch-protection=none")'),
    "x86_64": (["-fstack-protector-all"], "stack-protector", "no_stack_protector"),
}


class Upgrade:
    """Builds versions of a library from bodies of C functions. The names of the sound ones end with _."""

    def __init__(self, folder, machine="aarch64"):
        self.folder, self.machine = folder, machine
        self.flags, check, self.unprotected = MACHINES[machine]
        self.audit = ["audit", folder / "libx.so", "--checks", check, "--require", check]

    def build(self, bodies, *flags):
        source = "int " + ", ".join(f"call{n}()" for n in range(40)) + ";\n"
        for name, body in {"protected_": "call0(a);", **bodies}.items():
            attributes = "noipa" if name.endswith("_") else "noipa, " + self.unprotected
            source += f"__attribute__(({attributes})) int {name}(int *p, int n) {{\n"
            source += f"char a[16]; call0(a); {body} return n + 1; }}\n"
        run(f"{self.machine}-linux-gnu-gcc", "-O2", "-fno-toplevel-reorder", "-fPIC", "-fvisibility=hidden",
            "-shared", "-nostdlib", self.flags, *flags, "-xc", "-", "-o", self.folder / "named.so",
            input=source)
        run("llvm-strip-22", self.folder / "named.so", "-o", self.folder / "libx.so")

    def save_baseline(self, bodies, with_traits=True):
        self.build(bodies)
        report = elfvet_json(*self.audit, schema="audit", status=1)
        for finding in [] if with_traits else report["files"][0]["findings"]:
            finding.pop("function_traits", None)
        (self.folder / "baseline.json").write_text(json.dumps(report))

    def new_functions(self, bodies, *flags):
        self.build(bodies, *flags)
        names = {address: name for name, address in symbol_addresses(self.folder / "named.so").items()}
        self.report = elfvet_json(*self.audit, "--baseline", self.folder / "baseline.json", schema="audit")
        return {names[int(finding["function_address"], 16)] for finding in open_findings(self.report)}


def statement(chance):
    call = f"call{chance.randrange(1, 40)}"
    return chance.choice([
        f'n += {call}("message {chance.random()}");',
        f"n ^= {call}(p[{chance.randrange(99)}], n);",
        f"p[{chance.randrange(99)}] = n * {chance.randrange(3, 999)} + {call}();",
    ])


@pytest.mark.parametrize("machine", MACHINES)
def test_a_new_version_from_other_compiler_flags(tmp_path, machine):
    chance = random.Random(machine)
    old = {f"f{n}": [statement(chance) for _ in range(6)] for n in range(40)}
    new = {}
    for number, (name, statements) in enumerate(old.items()):
        edited = list(statements)
        edited[chance.randrange(6)] = statement(chance)
        # Each mended function gets a new neighbour, which it must not pay for.
        if number % 8 == 3:
            new[f"added{number}"] = [statement(chance) for _ in range(6)]
        new[name + "_" * (number % 8 == 3)] = edited
    old, new = ({name: "".join(body) for name, body in version.items()} for version in (old, new))
    added = {name for name in new if name.startswith("added")}

    upgrade = Upgrade(tmp_path, machine)
    upgrade.save_baseline(old)
    assert upgrade.new_functions(new, "-Os") == added
    assert upgrade.report["baseline"] == {"new": 5, "known": 35, "mended": 5}
    # Release 0.1 wrote no traits, and its baselines cover no more than they did.
    upgrade.save_baseline(old, with_traits=False)
    assert len(upgrade.new_functions(new, "-Os") - added) > 10


SUMS = "for (int i = 0; i < n; i++) p[i] += p[i + 7] * 91;"
OTHER_SUMS = "n += p[40] << 3 | p[41] / 77;"
SOUND = {f"sound{n}_": f"call{30 + n}(p[{n}]);" for n in range(4)}


@pytest.mark.parametrize("before, after", [
    ('call1("cannot open"); call1("cannot read");', 'call2("cannot read", n); call3("cannot open");'),
    ("call1(); call2(); call3(); call4(); call5();", "call5(n); call3(p); call2(); call1(); call4();"),
], ids=["strings", "calls"])
def test_a_function_that_moved_is_known_by_what_it_uses(tmp_path, before, after):
    upgrade = Upgrade(tmp_path)
    upgrade.save_baseline({"f": before, **SOUND})
    assert upgrade.new_functions({**SOUND, "f": after + "n *= 3;", "g": 'call6("cannot write");'}) == {"g"}


def test_a_function_that_uses_nothing_is_known_by_its_neighbours(tmp_path):
    sound = list(SOUND.items())
    upgrade = Upgrade(tmp_path)
    upgrade.save_baseline(dict([*sound[:2], ("f", SUMS), *sound[2:]]))
    assert upgrade.new_functions(dict([*sound[:2], ("f", OTHER_SUMS), *sound[2:]])) == set()
    assert upgrade.new_functions(dict([*sound, ("g", OTHER_SUMS)])) == {"g"}


def test_a_look_alike_beside_a_mended_function_is_new(tmp_path):
    upgrade = Upgrade(tmp_path)
    upgrade.save_baseline({"f": SUMS + 'call1("failed");', **SOUND})
    version = {"f_": SUMS + 'call1("failed");', "g": SUMS + 'call1("failed", p[3]);', **SOUND}
    assert upgrade.new_functions(version) == {"g"}


def test_a_recompiled_function_may_not_gain_a_gap(tmp_path):
    path = library(tmp_path / "libx.so", function("f", hidden=True), flags=["-s"])
    audit(path, "--format", "json", "-o", tmp_path / "baseline.json")
    library(path, function("f", mark=2, exits=2, hidden=True), flags=["-s"])
    report = audit_json(path, "--baseline", tmp_path / "baseline.json", status=1)
    assert report["baseline"] == {"new": 1, "known": 1, "mended": 0}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    for name in ("changed", "gone", "lost"):
        library(folder / f"dist/{name}.so", function("kept"), function("mended", exits=2), function("waived"))
    audit("dist", "--format", "json", "-o", "baseline.json", cwd=folder)
    library(folder / "dist/changed.so", function("kept"), function("added", mark=2), function("waived"))
    (folder / "dist/gone.so").unlink()
    library(folder / "dist/lost.so", function("kept"), protected=False)
    (folder / "waivers").write_text("* * waived accepted\ngate * - accepted\n*/absent * - accepted\n")
    return folder


GATE = ["--baseline", "baseline.json", "--waivers", "waivers"]


def test_what_vanished_or_lost_its_protection_is_not_mended(tree):
    assert audit_json("dist", GATE, cwd=tree)["baseline"] == {"new": 1, "known": 1, "mended": 2}
    assert "\nbaseline: 1 new, 1 known, 2 mended\n" in audit("dist", GATE, cwd=tree).stdout


def test_what_was_not_checked_again_is_not_mended(tree):
    assert elfvet_json("audit", "dist", "--checks", "bti", GATE, cwd=tree)["baseline"]["mended"] == 0


def test_merge_keeps_the_counts_or_makes_them(tree):
    whole = audit_json("dist", GATE, cwd=tree)
    assert whole["run"] == {
        "inputs": ["dist"], "options": ["--baseline baseline.json", "--checks pac-ret", "--waivers waivers"]
    }
    assert elfvet_json("merge", "-", input=json.dumps(whole), cwd=tree) == whole
    assert elfvet_json("merge", "-", GATE, input=json.dumps(whole), cwd=tree) == whole
    assert elfvet_json("merge", "-", GATE, input=json.dumps(audit_json("dist", cwd=tree)), cwd=tree) == whole


@pytest.mark.parametrize("traits", [7, "", "00" * 47, "0g" * 48, "01" * 50, "01" * 116])
def test_damaged_traits_are_refused(tree, traits):
    report = json.loads((tree / "baseline.json").read_text())
    report["files"][0]["findings"][0]["function_traits"] = traits
    result = audit("dist", "--baseline", "-", input=json.dumps(report), cwd=tree, status=2)
    assert '"function_traits" must be' in result.stderr
