"""The options given to `jit`."""

from __future__ import annotations

import dataclasses

from tilelab.errors import InvalidArgument, InvalidType, InvalidVal, NotSupported
from tilelab.language.pipeline import PipelineConfig
from tilelab.language.simt_calls import check_max_threads
from tilelab.language.tuning import SkCap

_AI_CORE_OPTIONS = ("pipeline", "tiling_key", "datatype", "sanitizer", "sk_cap", "schedmode")


@dataclasses.dataclass(frozen=True)
class JitOptions:
    """The options of `jit` that decide how a kernel compiles, or whether it does."""

    arch: str | None = None
    auto_mutex: bool = True
    name: str | None = None
    mode: str | None = None
    max_threads: int | None = None
    pipeline: object = None
    tiling_key: object = None
    datatype: object = None
    sanitizer: bool = False
    sk_cap: object = None
    schedmode: int = 0

    def over(self, inner: JitOptions) -> JitOptions:
        """A copy of `inner`, overridden by this object's non-default options."""
        defaults = vars(JitOptions())
        given = {name: value for name, value in vars(self).items() if value is not defaults[name]}
        return dataclasses.replace(inner, **given)

    def _check_tuning(self) -> None:
        for option in _AI_CORE_OPTIONS if self.mode == "aicpu_kernel" else ():
            if getattr(self, option) not in (None, 0):
                raise NotSupported(f"pl.jit({option}=...) is not supported in an AI CPU kernel")
        if not isinstance(self.sk_cap, SkCap | None):
            raise InvalidType(f"pl.jit(sk_cap=...) takes members of pl.SkCap, not {self.sk_cap!r}")
        if self.schedmode not in (0, 1):
            raise InvalidVal(f"pl.jit(schedmode=...) must be 0 or 1, not {self.schedmode!r}")

    def _check_simt(self) -> None:
        for option in ("pipeline", "tiling_key", "datatype", "sanitizer"):
            if getattr(self, option) not in (None, 0):
                raise NotSupported(f"pl.jit({option}=...) is not supported in a SIMT kernel")
        if self.max_threads is None:
            raise InvalidArgument('pl.jit(mode="simt") needs max_threads')
        check_max_threads(self.max_threads)

    def check(self) -> None:
        """Refuse invalid and unsupported options. The engine judges the value of `arch`."""
        self._check_tuning()
        for option in ("arch", "name"):
            if not isinstance(value := getattr(self, option), str | None):
                raise InvalidType(f"pl.jit({option}=...) must be a string, not {value!r}")
        if self.mode not in (None, "simd", "simt", "aicpu_kernel"):
            raise InvalidVal(
                f"pl.jit has no mode {self.mode!r}", hint='use "simd", "simt" or "aicpu_kernel"'
            )
        if self.mode == "simt":
            self._check_simt()
        elif self.max_threads is not None and self.mode != "aicpu_kernel":  # That mode ignores it.
            raise InvalidArgument('pl.jit(max_threads=...) belongs to mode="simt" only')
        if not isinstance(self.pipeline, PipelineConfig | None):
            raise InvalidType(
                f"pl.jit(pipeline=...) must be a pl.pipeline.PipelineConfig, not {self.pipeline!r}"
            )
