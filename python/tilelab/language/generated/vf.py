"""pl.vf. Written by `make generate` from the op tables in src/ops."""

import typing as _typing

from tilelab.language.generated.vf_aligned_ops import load_align as load_align
from tilelab.language.generated.vf_aligned_store_ops import store_align as store_align
from tilelab.language.generated.vf_arithmetic_ops import abs as abs
from tilelab.language.generated.vf_arithmetic_ops import abs_sub as abs_sub
from tilelab.language.generated.vf_arithmetic_ops import add as add
from tilelab.language.generated.vf_arithmetic_ops import adds as adds
from tilelab.language.generated.vf_arithmetic_ops import div as div
from tilelab.language.generated.vf_arithmetic_ops import exp as exp
from tilelab.language.generated.vf_arithmetic_ops import leaky_relu as leaky_relu
from tilelab.language.generated.vf_arithmetic_ops import ln as ln
from tilelab.language.generated.vf_arithmetic_ops import log as log
from tilelab.language.generated.vf_arithmetic_ops import log2 as log2
from tilelab.language.generated.vf_arithmetic_ops import log10 as log10
from tilelab.language.generated.vf_arithmetic_ops import max as max
from tilelab.language.generated.vf_arithmetic_ops import maxs as maxs
from tilelab.language.generated.vf_arithmetic_ops import min as min
from tilelab.language.generated.vf_arithmetic_ops import mins as mins
from tilelab.language.generated.vf_arithmetic_ops import mul as mul
from tilelab.language.generated.vf_arithmetic_ops import muls as muls
from tilelab.language.generated.vf_arithmetic_ops import neg as neg
from tilelab.language.generated.vf_arithmetic_ops import prelu as prelu
from tilelab.language.generated.vf_arithmetic_ops import relu as relu
from tilelab.language.generated.vf_arithmetic_ops import sqrt as sqrt
from tilelab.language.generated.vf_arithmetic_ops import sub as sub
from tilelab.language.generated.vf_arithmetic_ops import subs as subs
from tilelab.language.generated.vf_carry_ops import addc as addc
from tilelab.language.generated.vf_carry_ops import mull as mull
from tilelab.language.generated.vf_carry_ops import subc as subc
from tilelab.language.generated.vf_cast_ops import astype as astype
from tilelab.language.generated.vf_cast_ops import bit_cast as bit_cast
from tilelab.language.generated.vf_cast_ops import muls_cast as muls_cast
from tilelab.language.generated.vf_cast_ops import truncate as truncate
from tilelab.language.generated.vf_compare_ops import eq as eq
from tilelab.language.generated.vf_compare_ops import ge as ge
from tilelab.language.generated.vf_compare_ops import gt as gt
from tilelab.language.generated.vf_compare_ops import le as le
from tilelab.language.generated.vf_compare_ops import lt as lt
from tilelab.language.generated.vf_compare_ops import ne as ne
from tilelab.language.generated.vf_compare_ops import select as select
from tilelab.language.generated.vf_count_ops import arange as arange
from tilelab.language.generated.vf_count_ops import histogram_acc as histogram_acc
from tilelab.language.generated.vf_count_ops import histograms as histograms
from tilelab.language.generated.vf_count_ops import unsqueeze as unsqueeze
from tilelab.language.generated.vf_fill_ops import full as full
from tilelab.language.generated.vf_fill_ops import move as move
from tilelab.language.generated.vf_fill_ops import move_acc as move_acc
from tilelab.language.generated.vf_fill_ops import move_merg as move_merg
from tilelab.language.generated.vf_function_ops import mem_bar as mem_bar
from tilelab.language.generated.vf_fused_ops import axpy as axpy
from tilelab.language.generated.vf_fused_ops import axpy_acc as axpy_acc
from tilelab.language.generated.vf_fused_ops import exp_sub as exp_sub
from tilelab.language.generated.vf_fused_ops import mul_add_dst as mul_add_dst
from tilelab.language.generated.vf_fused_ops import mul_add_dst_acc as mul_add_dst_acc
from tilelab.language.generated.vf_fused_ops import mul_dst_add as mul_dst_add
from tilelab.language.generated.vf_fused_ops import mul_dst_add_acc as mul_dst_add_acc
from tilelab.language.generated.vf_indexed_ops import gather as gather
from tilelab.language.generated.vf_indexed_ops import scatter as scatter
from tilelab.language.generated.vf_logic_ops import and_ as and_
from tilelab.language.generated.vf_logic_ops import not_ as not_
from tilelab.language.generated.vf_logic_ops import or_ as or_
from tilelab.language.generated.vf_logic_ops import shift_left as shift_left
from tilelab.language.generated.vf_logic_ops import shift_right as shift_right
from tilelab.language.generated.vf_logic_ops import xor as xor
from tilelab.language.generated.vf_mask_ops import create_mask as create_mask
from tilelab.language.generated.vf_mask_ops import get_mask_spr as get_mask_spr
from tilelab.language.generated.vf_mask_ops import (
    mask_gen_with_reg_tensor as mask_gen_with_reg_tensor,
)
from tilelab.language.generated.vf_mask_ops import update_mask as update_mask
from tilelab.language.generated.vf_offset_ops import create_addr_reg as create_addr_reg
from tilelab.language.generated.vf_permute_ops import de_interleave as de_interleave
from tilelab.language.generated.vf_permute_ops import interleave as interleave
from tilelab.language.generated.vf_permute_ops import pack as pack
from tilelab.language.generated.vf_permute_ops import squeeze as squeeze
from tilelab.language.generated.vf_permute_ops import unpack as unpack
from tilelab.language.generated.vf_reduce_ops import pair_reduce_sum as pair_reduce_sum
from tilelab.language.generated.vf_reduce_ops import reduce_max as reduce_max
from tilelab.language.generated.vf_reduce_ops import reduce_min as reduce_min
from tilelab.language.generated.vf_reduce_ops import reduce_sum as reduce_sum
from tilelab.language.generated.vf_special_ops import clear_spr as clear_spr
from tilelab.language.generated.vf_unaligned_ops import load as load
from tilelab.language.generated.vf_unaligned_ops import load_unalign as load_unalign
from tilelab.language.generated.vf_unaligned_ops import load_unalign_init as load_unalign_init
from tilelab.language.generated.vf_unaligned_ops import load_unalign_pre as load_unalign_pre
from tilelab.language.generated.vf_unaligned_ops import (
    squeeze_store_unalign as squeeze_store_unalign,
)
from tilelab.language.generated.vf_unaligned_ops import (
    squeeze_store_unalign_post as squeeze_store_unalign_post,
)
from tilelab.language.generated.vf_unaligned_ops import store as store
from tilelab.language.generated.vf_unaligned_ops import store_unalign as store_unalign
from tilelab.language.generated.vf_unaligned_ops import store_unalign_post as store_unalign_post
from tilelab.language.generated.vf_unaligned_ops import (
    unalign_reg_for_store as unalign_reg_for_store,
)
from tilelab.language.missing import explain_missing as _explain_missing

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_missing(__name__)
