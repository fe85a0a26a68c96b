"""`python -m bench [names]` prints each benchmark as Markdown."""

import argparse
import importlib
import pkgutil
import platform
import warnings
from pathlib import Path

import numpy as np
import torch

import tilelab
from bench import cases, reference


def processor() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark is named {unknown[0]}; there are {', '.join(known)}")

    warnings.simplefilter("error", tilelab.FindingWarning)  # Only right kernels are timed.
    torch.set_num_threads(1)
    print(
        f"{processor()}, {reference.usable_cpus()} CPUs; tilelab {tilelab.__version__} "
        f"({tilelab.settings().isa}), Python {platform.python_version()},\n"
        f"NumPy {np.__version__}, torch {torch.__version__}; C loops in {reference.flavour()}."
    )
    for name in names:
        for table in importlib.import_module(f"{cases.__name__}.{name}").run():
            print(f"\n{table}", flush=True)


if __name__ == "__main__":
    main()
