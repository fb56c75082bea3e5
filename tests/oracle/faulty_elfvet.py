"""Runs elfvet, and spoils its JSON report in one way.

usage: faulty_elfvet.py ELFVET FAULT ADDRESS ARGUMENT...
"""

import json
import subprocess
import sys


def audited(report):
    return report.get("files", [])


def inspected(report):
    return [function for function in report.get("functions", []) if "blocks" in function]


def drop_finding(report, address):
    for file in audited(report):
        file["findings"] = [finding for finding in file["findings"] if finding["address"] != address]


def invent_finding(report, address):
    for file in audited(report):
        file["findings"].append({"rule": "unwind/wrong-cfa", "severity": "error", "message": "invented",
                                 "address": address, "function_address": address, "witness": []})


def drop_edge(report, address):
    for function in inspected(report):
        for block in function["blocks"]:
            block["edges"] = [edge for edge in block["edges"] if edge["to"] != address]


def drop_function(report, address):
    if inspected(report):
        report["functions"] = [function for function in inspected(report) if function["address"] != address]


def main(elfvet, fault, address, *arguments):
    done = subprocess.run([elfvet, *arguments], stdout=subprocess.PIPE)
    report = json.loads(done.stdout)
    globals()[fault](report, address)
    json.dump(report, sys.stdout)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
