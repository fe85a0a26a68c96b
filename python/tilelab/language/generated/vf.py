"""pl.vf. Written by `make generate` from the op tables in src/ops."""

from tilelab.language.generated.vf_aligned_ops import load_align as load_align
from tilelab.language.generated.vf_aligned_ops import store_align as store_align
from tilelab.language.generated.vf_mask_ops import create_mask as create_mask
