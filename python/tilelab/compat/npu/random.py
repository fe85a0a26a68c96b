"""The device's random numbers, which are drawn from the CPU's generator."""

import torch


def manual_seed(seed: int) -> None:
    torch.default_generator.manual_seed(int(seed))


def seed() -> None:
    torch.default_generator.seed()


def initial_seed() -> int:
    return int(torch.default_generator.initial_seed())


def get_rng_state(device: object = "npu") -> torch.Tensor:
    return torch.default_generator.get_state()


def set_rng_state(new_state: torch.Tensor, device: object = "npu") -> None:
    torch.default_generator.set_state(new_state)


manual_seed_all = manual_seed
seed_all = seed
