"""`pytest --tilelab`. Without the flag this only declares its options."""

from __future__ import annotations

import pytest

import tilelab
from tilelab.cli import flags
from tilelab.compat import host, tracebacks


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilelab")
    group.addoption(
        "--tilelab", action="store_true", help="run tests written for an NPU on the CPU"
    )
    flags.declare(group.addoption, prefix="tilelab-")


def _activate(parsed: object) -> None:
    try:
        flags.export(parsed)
        host.activate()
    except (tilelab.PyptoProError, RuntimeError) as error:
        raise pytest.UsageError(str(error)) from None
    host.activate_in_children()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest file may import torch_npu, so the stand-ins come before it."""
    if early_config.known_args_namespace.tilelab:
        _activate(early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    if config.option.tilelab:
        _activate(config.option)
        config.addinivalue_line("markers", "soc(*names): the devices that a test is written for")
        config.pluginmanager.register(_Reporting())
    elif given := flags.given(config.option):
        raise pytest.UsageError(f"--tilelab-{next(iter(given))} needs --tilelab")


class _Reporting:
    def pytest_report_header(self) -> str:
        settings = ", ".join(
            f"{key}={value}" for key, value in tilelab.settings()._asdict().items()
        )
        return f"tilelab {tilelab.__version__}: {settings}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        failure = call.excinfo
        if failure is None or item.config.getoption("fulltrace"):
            return
        if tracebacks.is_kernel_error(failure.value):
            tracebacks.trim(failure.value)
            call.excinfo = pytest.ExceptionInfo.from_exception(failure.value)
