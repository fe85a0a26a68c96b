"""Every op. Written by `make generate` from the op tables in src/ops."""

from tilelab.language.generated import simt as simt
from tilelab.language.generated import system as system
from tilelab.language.generated import vf as vf
from tilelab.language.generated.atomic_ops import *
from tilelab.language.generated.broadcast_ops import *
from tilelab.language.generated.cast_ops import *
from tilelab.language.generated.compare_ops import *
from tilelab.language.generated.core_ops import *
from tilelab.language.generated.cross_core_ops import *
from tilelab.language.generated.debug_ops import *
from tilelab.language.generated.derive_ops import *
from tilelab.language.generated.dump_ops import *
from tilelab.language.generated.element_ops import *
from tilelab.language.generated.elementwise_ops import *
from tilelab.language.generated.fill_ops import *
from tilelab.language.generated.fused_ops import *
from tilelab.language.generated.gather_ops import *
from tilelab.language.generated.group_ops import *
from tilelab.language.generated.histogram_ops import *
from tilelab.language.generated.init_output_ops import *
from tilelab.language.generated.matmul_ops import *
from tilelab.language.generated.move_ops import *
from tilelab.language.generated.quant_ops import *
from tilelab.language.generated.rearrange_ops import *
from tilelab.language.generated.reduce_ops import *
from tilelab.language.generated.scalar_ops import *
from tilelab.language.generated.simt_cast_ops import *
from tilelab.language.generated.simt_combine_ops import *
from tilelab.language.generated.simt_integer_ops import *
from tilelab.language.generated.simt_unary_ops import *
from tilelab.language.generated.sort_ops import *
from tilelab.language.generated.sync_ops import *
from tilelab.language.generated.tensor_list_ops import *
from tilelab.language.generated.tensor_ops import *
from tilelab.language.generated.tile_ops import *
from tilelab.language.generated.timing_ops import *
from tilelab.language.generated.transfer_ops import *
from tilelab.language.generated.vector_mask_ops import *
from tilelab.language.generated.vf_aligned_ops import *
from tilelab.language.generated.vf_aligned_store_ops import *
from tilelab.language.generated.vf_arithmetic_ops import *
from tilelab.language.generated.vf_carry_ops import *
from tilelab.language.generated.vf_cast_ops import *
from tilelab.language.generated.vf_compare_ops import *
from tilelab.language.generated.vf_count_ops import *
from tilelab.language.generated.vf_fill_ops import *
from tilelab.language.generated.vf_function_ops import *
from tilelab.language.generated.vf_fused_ops import *
from tilelab.language.generated.vf_indexed_ops import *
from tilelab.language.generated.vf_logic_ops import *
from tilelab.language.generated.vf_mask_ops import *
from tilelab.language.generated.vf_offset_ops import *
from tilelab.language.generated.vf_permute_ops import *
from tilelab.language.generated.vf_reduce_ops import *
from tilelab.language.generated.vf_special_ops import *
from tilelab.language.generated.vf_unaligned_ops import *
