"""Run the device tests and doc examples of a PyPTO checkout on tilelab.

Other arguments are pytest's. Paths are relative to the checkout's frontend test folder, and
`pages/...` names its doc pages. With paths, pytest's own output is shown.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tilelab.compat import host
from tools.conformance import pages, summary
from tools.conformance.checkout import HEAVY, OUT_OF_SCOPE, Checkout
from tools.conformance.jobs import Job, Plan, run_all
from tools.conformance.journal import Result

_TAKE_A_VALUE = (
    "-k",
    "-m",
    "-p",
    "-o",
    "-W",
    "-r",
    "--tb",
    "--maxfail",
    "--durations",
    "--deselect",
)


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The paths, and pytest's options."""
    names: list[str] = []
    options: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_value = before in _TAKE_A_VALUE or (
            before.startswith("--tilelab-") and "=" not in before
        )
        (options if is_value or argument.startswith("-") else names).append(argument)
    return names, options


def _every_file(checkout: Checkout) -> list[str]:
    tests = sorted(checkout.tests.rglob("test_*.py"))
    with_examples = filter(pages.examples, sorted(checkout.pages.rglob("*.md")))
    return [checkout.name_of(path) for path in (*tests, *with_examples)]


def _run(plan: Plan, batches: Sequence[Sequence[str]], workers: int) -> tuple[list[Result], bool]:
    """The results, and whether the run finished. Stopping it loses none that it has."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="tilelab-conformance-") as scratch:
        jobs = [Job(plan, batch, Path(scratch, str(i))) for i, batch in enumerate(batches)]
        done = 0
        try:
            with contextlib.closing(run_all(jobs, workers)) as ended:
                for done, _ in enumerate(ended, 1):
                    if plan.quiet and sys.stderr.isatty():
                        print(f"{done} of {len(jobs)} files", end="\r", file=sys.stderr)
        except KeyboardInterrupt:
            print(f"\nStopped after {done} of {len(jobs)} files: the counts are incomplete.")
        return [result for job in jobs for result in job.results()], done == len(jobs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="conformance", description=__doc__, allow_abbrev=False)
    parser.add_argument("upstream", type=Path, help="a checkout of PyPTO")
    parser.add_argument("--heavy", action="store_true", help="run the heavy cases too")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="files run at once")
    parser.add_argument("--timeout", type=int, help="seconds per case (600; none with --heavy)")
    parser.add_argument("--summary", action="store_true", help="run paths as a whole run would")
    parsed, rest = parser.parse_known_args()
    checkout = Checkout(parsed.upstream.expanduser().resolve())
    names, options = _split(rest)
    for name in (".", *names):
        if not (path := checkout.path_of(name.partition("::")[0])).exists():
            parser.error(f"{path} does not exist")
    if parsed.jobs < 1 or any(option.startswith(("-n", "--numprocesses")) for option in options):
        parser.error("give the number of processes as --jobs N, with N at least 1")

    quiet = parsed.summary or not names
    if quiet:
        chosen = [checkout.path_of(name) for name in names] or [checkout.root]
        files = _every_file(checkout)
        batches = [[f] for f in files if any(map(checkout.path_of(f).is_relative_to, chosen))]
    else:
        batches = [names]
    timeout = parsed.timeout if parsed.timeout is not None else 0 if parsed.heavy else 600
    plan = Plan(checkout, options, OUT_OF_SCOPE | ({} if parsed.heavy else HEAVY), timeout, quiet)

    os.environ.update(TILELAB_API="2026-08", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if quiet:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # The files keep every core busy.
    host.activate()
    if quiet and any(b"torch" in checkout.path_of(name).read_bytes() for (name,) in batches):
        with contextlib.suppress(ImportError):
            importlib.import_module("torch")
    sys.dont_write_bytecode = True  # The checkout stays as it is.

    results, finished = _run(plan, batches, parsed.jobs)
    print("\n" + (summary.render(results) or "No case was selected."))
    outcomes = {result.outcome for result in results}
    return 0 if finished and "passed" in outcomes and "failed" not in outcomes else 1


if __name__ == "__main__":
    sys.exit(main())
