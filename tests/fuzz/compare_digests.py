"""Runs `digest` on each instruction set, and fails if any program's outcome differs among them."""

import argparse
import hashlib
import platform
import shlex
import subprocess
import sys

import tilelab

SECONDS = "0.5"  # For each program. One that needs more anywhere is left out.


def outcomes(command, walk):
    lines = subprocess.run([*command, SECONDS, *walk], stdout=subprocess.PIPE, check=True).stdout
    return dict(line.split(b" ", 1) for line in lines.splitlines())


def main():
    parser = argparse.ArgumentParser(description="Compare outcomes across instruction sets.")
    parser.add_argument("digest", help="the program, built for this machine")
    parser.add_argument("walk", nargs=3, help="FOLDER EVERY MUTANTS")
    parser.add_argument("--neon", type=shlex.split, help="runs the program built for AArch64")
    given = parser.parse_args()

    baseline = "sse2" if platform.machine() == "x86_64" else "neon"
    commands = {
        isa.replace("baseline", baseline): [given.digest, isa] for isa in tilelab.available_isas()
    }
    if given.neon:
        commands["neon, emulated"] = [*given.neon, "baseline"]
    found = {isa: outcomes(command, given.walk) for isa, command in commands.items()}

    everywhere = sorted(set.intersection(*map(set, found.values())))
    ran = sum(found[baseline][name].startswith(b"ran") for name in everywhere)
    for isa, outcome in found.items():
        digest = hashlib.sha256(b"".join(outcome[name] for name in everywhere)).hexdigest()
        print(f"digest: {digest[:16]} of {len(everywhere)} programs ({ran} ran) on {isa}")
    differing = [name for name in everywhere if len({o[name] for o in found.values()}) > 1]
    for name in differing[:20]:
        print(f"{name.decode()}: the outcome depends on the instruction set")
    return bool(differing) or ran < len(found[baseline]) / 4 or ran == 0


if __name__ == "__main__":
    sys.exit(main())
