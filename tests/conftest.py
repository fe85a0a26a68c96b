import os

import pytest
from hypothesis import HealthCheck, settings

import tilelab

pytest_plugins = ["fuzz.harvest"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=tilelab.available_isas())
def isa(request):
    """Runs the test once on each instruction set that this CPU has."""
    with tilelab.options(isa=request.param):
        yield request.param


# A kernel that PyPTO refuses must still run here, and most tests are about what it computes.
os.environ["TILELAB_IGNORE"] = "will-not-build"


@pytest.fixture
def rules_apply(monkeypatch):
    """Has launches report `will-not-build`, as they do for users."""
    monkeypatch.delenv("TILELAB_IGNORE")
