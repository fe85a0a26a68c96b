"""A short, fixed range of random kernels. `python -m random_kernels` runs more."""

import pytest

from random_kernels.comparison import fault_of
from random_kernels.generate import generate


@pytest.mark.parametrize("seed", range(100))
def test_a_valid_kernel_gives_the_models_bits_and_no_finding(seed):
    case = generate(seed)

    fault = fault_of(case)

    assert fault is None, f"{fault}\n{case}"
