"""Reads llvm-dwarfdump's unwind entries, and compares `elfvet unwind dump` with them, row by row.

As a program, `python3 dwarfdump.py ELFVET FILE` prints the number of rows and of functions that differ.
A function is (start, end, rows); a row is (address, signing state, rules in elfvet's spelling).
"""

import collections
import functools
import itertools
import re
import subprocess
import sys

POINTER_NAMES = {"RSP": "sp", "RBP": "fp", "WSP": "sp", "W29": "fp"}
RA_STATES = {"0": "unsigned", "1": "signed", "3": "signed-with-pc"}

# An FDE. `offset` and `length` are the record's own, `rows` holds (address, text), and `text` is all of it.
Entry = collections.namedtuple("Entry", "offset length start end ra_column rows text")


def register(name):
    if name in POINTER_NAMES:
        return POINTER_NAMES[name]
    return re.sub(r"^b(?=\d)", "v", re.sub(r"^w(?=\d)", "x", name.lower()))


def operation(text):
    name, *operands = text.removeprefix("DW_OP_").split()
    if name.startswith("lit"):
        return f"const {name[3:]}"
    if name.startswith("breg"):
        base, offset = re.fullmatch(r"(\w+) ?([-+]\d+)", " ".join(operands)).groups()
        return f"breg {register(base)}{offset}"
    name = "const" if name.startswith("const") else name
    return " ".join([name, *(str(int(operand, 0)) for operand in operands)])


def value(text, is_cfa):
    if text.startswith("["):
        return f"[{value(text[1:-1], False)}]"
    if text.startswith("DW_OP_"):
        return "{" + "; ".join(map(operation, text.split(", "))) + "}"
    if text in ("same", "undefined"):
        return text
    base, offset = re.fullmatch(r"(\w+)([-+]\d+)?", text).groups()
    return register(base) + (offset or ("+0" if is_cfa or base == "CFA" else ""))


@functools.cache
def llvm_rules(text):
    rules = dict(rule.split("=") for rule in re.split(r"[:,] (?=\w+=)", text))
    state = RA_STATES[rules.pop("reg34", "0")]
    return state, " ".join(f"{register(name)}={value(rule, name == 'CFA')}" for name, rule in rules.items())


def output_lines(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield from process.stdout
    assert process.returncode == 0, f"{command} exited with {process.returncode}"


def llvm_records(path, section):
    """The text of each CIE and FDE. Only the first line of one is not indented."""
    current, lines = None, []
    for line in itertools.chain(output_lines("llvm-dwarfdump-22", "--eh-frame", path), ["end"]):
        if not line.startswith((" ", "\n")):
            if lines and current == section:
                yield "".join(lines)
            lines = []
            if line.endswith(" contents:\n"):
                current = line.split()[0]
        lines.append(line)


def llvm_entries(path, section=".eh_frame"):
    """LLVM also prints rows that are empty or lie past the end; those are left out."""
    ra_columns = {}
    for text in llvm_records(path, section):
        if cie := re.match(r"(\w+) \w+ \w+ CIE\n.*?Return address column: (\d+)", text, re.DOTALL):
            ra_columns[int(cie[1], 16)] = int(cie[2])
        elif fde := re.match(r"(\w+) (\w+) \w+ FDE cie=(\w+) pc=(\w+)\.\.\.(\w+)", text):
            offset, length, cie_offset, start, end = (int(number, 16) for number in fde.groups())
            printed = {int(address, 16): row for address, row in re.findall(r"(?m)^  0x(\w+): (.*)", text)}
            rows = [(address, row) for address, row in printed.items() if address < end]
            yield Entry(offset, length, start, end, ra_columns[cie_offset], rows, text)


def row_ranges(entry):
    """Yields (start, end, text) for each row."""
    ends = [address for address, _ in entry.rows[1:]] + [entry.end]
    for (start, text), end in zip(entry.rows, ends):
        yield start, end, text


def llvm_functions(path, section):
    for entry in llvm_entries(path, section):
        if entry.rows:
            yield entry.start, entry.end, [(address, *llvm_rules(text)) for address, text in entry.rows]


@functools.cache
def elfvet_rules(text):
    """LLVM shows neither the signing address nor the size of the arguments."""
    state, _, rules = text.partition("cfa=")
    rules = re.sub(r" args_size=\d+", "", "cfa=" + " ".join(rules.split()))
    return state.strip().partition("(")[0] or "unsigned", rules


def elfvet_functions(elfvet, path):
    end, rows = 0, []
    for line in output_lines(elfvet, "unwind", "dump", path):
        if line.startswith("  0x"):
            address, _, rules = line.split(None, 2)
            rows.append((int(address, 16), *elfvet_rules(rules)))
        elif line == "\n":
            yield rows[0][0], end, rows
            rows = []
        elif not line.startswith(" "):
            end = int(re.findall(r"\.\.(0x\w+)", line)[-1], 16)


def digests(functions):
    return collections.Counter((start, end, len(rows), hash(tuple(rows))) for start, end, rows in functions)


def main(elfvet, path):
    ours, theirs = digests(elfvet_functions(elfvet, path)), digests(llvm_functions(path, ".eh_frame"))
    differing = sorted({start for start, *_ in (ours - theirs) + (theirs - ours)})
    print(sum(count for _, _, count, _ in theirs.elements()), len(differing))
    for start in differing[:10]:
        print(f"{path}: the function at {start:#x} differs", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
