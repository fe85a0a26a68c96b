"""The PyPTO Pro kernel language, run on the CPU by tilelab."""

from tilelab.language import *
from tilelab.runtime import jit as jit
