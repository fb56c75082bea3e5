"""SFrame tables in one form, as elfvet, readelf, llvm-readobj and llvm-dwarfdump show them."""

import bisect
import re
from collections import namedtuple

from support.dwarfdump import llvm_entries, row_ranges
from support.tools import elfvet_json, run

# A rule is None or (register, offset, whether it loads). Registers are "cfa", "sp", "fp" or a number.
Row = namedtuple("Row", "cfa ra fp signed", defaults=(None, None, False))
OUTERMOST = Row(None)
# `rows` holds (offset, Row).
Function = namedtuple("Function", "start size rows repeats signal b_key", defaults=(False, False, False))
Machine = namedtuple("Machine", "sp fp ra")

MACHINES = {"x86-64": Machine(7, 6, 16), "aarch64": Machine(31, 29, 30), "s390x": Machine(15, 11, 14)}
X86_REGISTERS = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip".split()
X86_RA = ("cfa", -8, True)


def register_number(name):
    name = name.lower()
    if name in X86_REGISTERS:
        return X86_REGISTERS.index(name)
    return {"wsp": 31, "lr": 30}.get(name) or int(re.search(r"\d+", name)[0])


def json_rule(rule):
    if rule is None:
        return None
    name = rule["register"]
    return name if name in ("cfa", "sp", "fp") else register_number(name), rule["offset"], "load" in rule


def json_row(row):
    return Row(json_rule(row["cfa"]), json_rule(row["ra"]), json_rule(row["fp"]), row["ra_signed"])


def elfvet_functions(path, *options, schema="sframe-dump"):
    functions = []
    for function in elfvet_json("sframe", "dump", path, *options, status=0, schema=schema)["functions"]:
        start = int(function["start"], 16)
        rows = [(int(row["address"], 16) - start, json_row(row)) for row in function["rows"]]
        functions.append(Function(start, int(function["end"], 16) - start, rows, function["repeat_size"] != 0,
                                  function["signal_frame"], function["b_key"]))
    return functions


def elfvet_rows(path, addresses, *options):
    """The Row at each address, or None."""
    text = "".join(f"{address:#x}\n" for address in addresses)
    schema = "sframe-lookup" if len(addresses) < 100 else None
    rows = elfvet_json("sframe", "lookup", path, "-", *options, input=text, schema=schema)["rows"]
    return [json_row(row) if row["found"] else None for row in rows]


def readelf_rule(text):
    if text in ("u", "U", "f"):
        return None
    name, offset = re.fullmatch(r"\(?(\w+)([-+]\d+)?\)?", text).groups()
    register = {"c": "cfa", "sp": "sp", "fp": "fp"}.get(name) or int(name[1:])
    return register, int(offset or 0), name == "c" or text.startswith("(")


def readelf_row(text, usual_ra):
    if "RA undefined" in text:
        return OUTERMOST
    # Long columns run together.
    cfa, fp, ra = re.findall(r"(?:\(\w+[-+]\d+\)|(?:[sf]p|r\d+|c)(?:[-+]\d+)?|[uUf])(?:\[s\])?", text)
    return Row(readelf_rule(cfa), readelf_rule(ra.removesuffix("[s]")) or usual_ra, readelf_rule(fp),
               ra.endswith("[s]"))


def readelf_functions(path, machine, readelf="readelf"):
    functions = []
    for block in run(readelf, "--sframe", path).stdout.split("func idx")[1:]:
        title, heading, *lines = block.strip().splitlines()
        start, size = (int(number, 0) for number in re.search(r"pc = (\w+), size = (\d+)", title).groups())
        base = 0 if "[m]" in heading else start
        rows = [(int(address, 16) - base, readelf_row(text, X86_RA if machine == "x86-64" else None))
                for address, text in (line.split(maxsplit=1) for line in lines)]
        is_signal = bool(re.search(r'attr = "\w*S', title))
        functions.append(Function(start, size, rows, "[m]" in heading, is_signal, "B key" in title))
    return functions


def readobj_functions(path):
    """Only for tables without flexible rows and stubs."""
    def saved(name, text):
        found = re.search(rf"{name} Offset: (-?\d+)", text)
        return found and ("cfa", int(found[1]), True)

    functions = []
    for block in run("llvm-readobj-22", "--sframe", path).stdout.split("FuncDescEntry")[1:]:
        head, *entries = block.split("Frame Row Entry")
        start, size = (int(re.search(rf"{key}: (0x\w+)", head)[1], 16) for key in ("(?:PC|Address)", "Size"))
        rows = []
        for entry in entries:
            address, base, offset = re.search(r"Address: (\w+).*Register: (\w+).*CFA Offset: (\S+)", entry,
                                              re.DOTALL).groups()
            rows.append((int(address, 16) - start, Row((base.lower(), int(offset), False), saved("RA", entry),
                                                       saved("FP", entry), "Signed: Yes" in entry)))
        functions.append(Function(start, size, rows))
    return functions


def dwarf_rule(text, machine):
    """Raises ValueError for a rule that is more than a register, an offset and a load."""
    if text in (None, "same"):
        return None
    found = re.fullmatch(r"(\[?)(?:DW_OP_breg\d+ )?(\w+)([-+]\d+)?(, DW_OP_deref)?\]?", text)
    if not found:
        raise ValueError(text)
    register = "cfa" if found[2] == "CFA" else register_number(found[2])
    name = {machine.sp: "sp", machine.fp: "fp"}.get(register, register)
    return name, int(found[3] or 0), bool(found[1] or found[4])


def dwarf_row(text, address, machine, ra_column):
    cfa, _, rest = text.removeprefix("CFA=").partition(": ")
    rules = {register_number(name): rule
             for name, rule in re.findall(r"\b(W\d+|R\d+D|R[A-Z]P|reg34)=(.*?)(?=, \w+=|$)", rest)}
    if rules.get(ra_column) == "undefined":
        return OUTERMOST
    plt = re.fullmatch(r"DW_OP_breg7 RSP\+8, DW_OP_breg16 .* DW_OP_lit(\d+), DW_OP_ge, .*", cfa)
    if plt:
        cfa = "RSP+16" if address % 16 >= int(plt[1]) else "RSP+8"
    unsaved_ra = None if ra_column == machine.ra else (ra_column, 0, False)
    ra = dwarf_rule(rules.get(ra_column), machine) or unsaved_ra
    return Row(dwarf_rule(cfa, machine), ra, dwarf_rule(rules.get(machine.fp), machine), rules.get(34) == "1")


def row_at(function, address, repeat_size=16):
    offset = (address - function.start) % repeat_size if function.repeats else address - function.start
    index = bisect.bisect_right(function.rows, offset, key=lambda row: row[0])
    return function.rows[index - 1][1] if index and 0 <= address - function.start < function.size else None


def assert_rows_match_dwarf(functions, original, machine, left_out):
    """Compares wherever either table changes, and at every byte of a PLT. Gives the number of places."""
    starts = [function.start for function in functions]
    changes = sorted({function.start + offset for function in functions
                      for offset in (range(function.size) if function.repeats else dict(function.rows))})
    compared = described = 0
    for entry in llvm_entries(original):
        is_left_out = entry.start in left_out
        for first, after, text in row_ranges(entry):
            inside = changes[bisect.bisect_left(changes, first):bisect.bisect_left(changes, after)]
            for address in {first, after - 1, *inside}:
                found = row_at(functions[bisect.bisect_right(starts, address) - 1], address)
                wanted = None if is_left_out else dwarf_row(text, address, MACHINES[machine], entry.ra_column)
                assert found == wanted, hex(address)
                compared += 1
        described += 0 if is_left_out else entry.end - entry.start
    assert described == sum(function.size for function in functions)
    return compared


def add_sframe(original, version=3):
    """Gives the copy, and the report's list of what was left out."""
    copy = original.with_name(f"{original.name}.v{version}")
    report = elfvet_json("sframe", "add", original, "-o", copy, "--sframe-version", version, status=0,
                         schema="sframe-add")
    return copy, report["left_out"]


def findings(path, *options, severities=("error", "warning")):
    report = elfvet_json("sframe", "check", path, *options, schema="sframe-check")
    return [finding for finding in report["findings"] if finding["severity"] in severities]
