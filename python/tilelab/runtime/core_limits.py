"""Lowers a launch's block count to the cores that its stream may use."""

from __future__ import annotations

from collections.abc import Mapping

from tilelab.errors import OutOfRange


def cores_per_block(ir: str) -> dict[str, int]:
    """By the name of a limit, how many such cores one block of the program takes."""
    cube, vector = "\ncore cube\n" in ir, "\ncore vector\n" in ir
    return {"cube_core_num": cube * 1, "vector_core_num": vector * (2 if cube else 1)}


def blocks_within(limits: Mapping[str, int], needs: Mapping[str, int], block_dim: int) -> int:
    for name, limit in limits.items():
        if need := needs.get(name):
            if limit < need:
                raise OutOfRange(f"one block needs a {name} of {need}, but the limit is {limit}")
            block_dim = min(block_dim, limit // need)
    return block_dim
