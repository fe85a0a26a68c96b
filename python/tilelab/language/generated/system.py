"""pl.system. Written by `make generate` from the op tables in src/ops."""

import typing as _typing

from tilelab.language.generated.cross_core_ops import set_cross_core as set_cross_core
from tilelab.language.generated.cross_core_ops import sync_all as sync_all
from tilelab.language.generated.cross_core_ops import wait_cross_core as wait_cross_core
from tilelab.language.generated.cube_mode_ops import disable_hf32 as disable_hf32
from tilelab.language.generated.cube_mode_ops import enable_hf32 as enable_hf32
from tilelab.language.generated.cube_mode_ops import set_hf32_round_mode as set_hf32_round_mode
from tilelab.language.generated.cube_mode_ops import (
    set_mm_layout_transform as set_mm_layout_transform,
)
from tilelab.language.generated.sync_ops import bar_all as bar_all
from tilelab.language.generated.sync_ops import bar_fix as bar_fix
from tilelab.language.generated.sync_ops import bar_m as bar_m
from tilelab.language.generated.sync_ops import bar_mte1 as bar_mte1
from tilelab.language.generated.sync_ops import bar_mte2 as bar_mte2
from tilelab.language.generated.sync_ops import bar_mte3 as bar_mte3
from tilelab.language.generated.sync_ops import dcci as dcci
from tilelab.language.generated.sync_ops import dsb as dsb
from tilelab.language.generated.sync_ops import icache_preload as icache_preload
from tilelab.language.generated.sync_ops import mutex_lock as mutex_lock
from tilelab.language.generated.sync_ops import mutex_unlock as mutex_unlock
from tilelab.language.generated.sync_ops import nop as nop
from tilelab.language.generated.sync_ops import sync_dst as sync_dst
from tilelab.language.generated.sync_ops import sync_src as sync_src
from tilelab.language.generated.timing_ops import set_next_task_start as set_next_task_start
from tilelab.language.generated.timing_ops import wait_pre_task_end as wait_pre_task_end
from tilelab.language.missing import explain_missing as _explain_missing

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_missing(__name__)
