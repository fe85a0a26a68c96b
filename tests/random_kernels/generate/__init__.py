"""From a seed, the source of a valid kernel without races, and its arguments."""

from random_kernels.generate import cube, vector
from random_kernels.generate.draft import Case, Draft

__all__ = ["Case", "generate"]


def generate(seed):
    draft = Draft(seed)
    family = cube if draft.chance(0.08) else vector
    family.write(draft)
    return draft.finish()
