"""Where a checkout keeps its cases, what they are called, and which are left out."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

PAGES = "pages"

OUT_OF_SCOPE = {
    "profilling/test_profiling.py::test_profiler_api_kernel_details": "needs the CANN profiler",
    "profilling/test_profiling.py::test_profiler_api_trace_view": "needs the CANN profiler",
}
HEAVY = dict.fromkeys(
    (
        "fa/test_fa_perf_tkv_preload_dn_tile_unalign16.py::test_fa_perf",
        "fa/test_fa_perf_tkv_preload_dn_tile_unalign16_single.py::test_fa_perf",
        "fa/test_fa_perf_tkv_preload_dn_vf_bufid_bsnd.py::test_fa_perf",
        "fa/test_fa_with_mask.py::test_fa_perf_nbuf",
        "lightning_indexer/test_quant_lightning_indexer_vf.py::test_quant_lightning_indexer_vf",
    ),
    "several TFLOP of work; --heavy runs it",
)


@dataclass(frozen=True)
class Checkout:
    root: Path

    @property
    def tests(self) -> Path:
        return self.root / "python/tests/st/pypto_pro/frontend"

    @property
    def pages(self) -> Path:
        return self.root / "docs/zh/pypto_pro"

    def name_of(self, path: Path) -> str:
        if path.is_relative_to(self.pages):
            return (PAGES / path.relative_to(self.pages)).as_posix()
        return path.relative_to(self.tests).as_posix()

    def path_of(self, name: str) -> Path:
        first, _, rest = name.partition("/")
        return self.pages / rest if first == PAGES else self.tests / name
