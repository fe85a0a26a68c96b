"""From a seed, the source of a valid kernel without races, and its arguments."""

from random_kernels.generate import cube, vector
from random_kernels.generate.draft import Case, Draft

__all__ = ["Case", "generate"]


def generate(seed, small=False):
    """A small kernel has few tiles and statements, and compiles several times as fast."""
    draft = Draft(seed, small)
    family = cube if draft.chance(0.08) else vector
    family.write(draft)
    return draft.finish()
