"""Decodes code for the decoder's tests."""

from support.tools import TEST_BUILD, run

START = 0x10000
ELF_MACHINES = {"aarch64": 183, "x86_64": 62}
SET_FIELDS = {"reads", "writes", "is", "access", "pad", "needs"}


def code_of(path, folder):
    run("llvm-objcopy-22", "-O", "binary", "-j", ".text", path, folder / "text")
    return (folder / "text").read_bytes()


def parse_record(text):
    """A dictionary from NAME=VALUE words. Sets may repeat their name, or use commas."""
    record = {}
    for name, value in (word.split("=") for word in text.split()):
        if name in SET_FIELDS:
            record.setdefault(name, set()).update(value.split(","))
        else:
            record[name] = int(value, 0) if value[0] in "-0123456789" else value
    return record


def decode(machine, code, folder):
    """The record of each instruction in `code`, placed at START."""
    (folder / "code").write_bytes(code)
    output = run(TEST_BUILD / "tests/isa/dump_insns", ELF_MACHINES[machine], folder / "code").stdout
    return [parse_record(line) for line in output.splitlines()]


def pack_words(words):
    return b"".join(word.to_bytes(4, "little") for word in words)
