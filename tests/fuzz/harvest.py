"""A pytest plugin that saves each kernel that the tests compile, as a seed for the fuzzers.

`--harvest=FOLDER` writes one file for each: its IR, and the launch line that trial.h describes.
"""

import contextlib
import hashlib
import re
import threading
from collections import namedtuple
from pathlib import Path

import numpy as np

from tilelab.runtime.variant import Variant

PARAMETER = re.compile(r"^%\S+ = (tensor|pointer|scalar) \w+(?:, \[(.*?)\])?", re.MULTILINE)
PLACE = re.compile(r"^place \d+, .*\n| @\d+$", re.MULTILINE)
LONGEST = 40_000
ONE_KEEPS_PLACES_IN = 16

Sizes = namedtuple("Sizes", "shape nbytes")


def launch_numbers(ir, arguments):
    for (kind, declared), argument in zip(PARAMETER.findall(ir), arguments, strict=False):
        if kind == "scalar":
            yield argument if isinstance(argument, (int, float, np.number)) else 1
        elif kind == "pointer":
            yield getattr(argument, "nbytes", 256)
        else:
            shape = getattr(argument, "shape", ())
            for axis, extent in enumerate(declared.split(", ")):
                if extent == "-1":
                    yield shape[axis] if axis < len(shape) else 1


def save(folder, ir, arguments):
    """Most seeds lose their places, which are more than half of the text and never vary."""
    numbers = "".join(f" {number + 0}" for number in launch_numbers(ir, arguments))
    launch = f"# launch {3 if 'get_block' in ir else 1} 0{numbers}\n"
    bare = PLACE.sub("", ir)
    name = hashlib.sha1((bare + launch).encode(errors="replace")).hexdigest()
    text = (ir if int(name, 16) % ONE_KEEPS_PLACES_IN == 0 else bare) + launch
    if len(text) <= LONGEST:
        with contextlib.suppress(OSError):  # Some tests fill the disk.
            (folder / f"{name[:16]}.ir").write_bytes(text.encode(errors="replace"))


def pytest_addoption(parser):
    parser.addoption("--harvest", type=Path, help="save the kernels' IR in this folder")


def pytest_configure(config):
    if not config.option.harvest:
        return
    folder = config.option.harvest.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    bind, lower, latest = Variant.bind, Variant.lower, threading.local()

    def sizes_of(argument):
        """Keeps no array alive."""
        if isinstance(argument, (int, float, np.number)):
            return argument
        return Sizes(getattr(argument, "shape", ()), getattr(argument, "nbytes", 256))

    def noting_bind(variant, *args):
        arguments = bind(variant, *args)
        latest.call = id(variant), [sizes_of(argument) for argument in arguments]
        return arguments

    def saving_lower(variant, *args):
        ir = lower(variant, *args)
        bound, arguments = getattr(latest, "call", (None, ()))
        save(folder, ir, arguments if bound == id(variant) else ())
        return ir

    Variant.bind, Variant.lower = noting_bind, saving_lower
