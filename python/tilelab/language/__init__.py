"""The kernel language: all that `pypto_pro.language` offers, except `jit`."""

import typing as _typing

from tilelab.language import distribute as distribute
from tilelab.language import pipeline as pipeline
from tilelab.language.compound import Img2ColConfig as Img2ColConfig
from tilelab.language.compound import gemm as gemm
from tilelab.language.compound import gemm_mx as gemm_mx
from tilelab.language.compound import img2col as img2col
from tilelab.language.datatype import DataType as DataType
from tilelab.language.generated import *
from tilelab.language.generated import system, vf
from tilelab.language.generated.constants import *
from tilelab.language.generated.constants import Layout
from tilelab.language.legacy import CompareMode as CompareMode
from tilelab.language.legacy import ReduceMode as ReduceMode
from tilelab.language.legacy import inline as inline
from tilelab.language.missing import explain_missing as _explain_missing
from tilelab.language.syntax import constexpr as constexpr
from tilelab.language.syntax import make_tuple as make_tuple
from tilelab.language.syntax import numel as numel
from tilelab.language.syntax import range as range
from tilelab.language.syntax import section_cube as section_cube
from tilelab.language.syntax import section_vector as section_vector
from tilelab.language.syntax import ssbuf_load as ssbuf_load
from tilelab.language.syntax import ssbuf_store as ssbuf_store
from tilelab.language.syntax import struct as struct
from tilelab.language.syntax import struct_array as struct_array
from tilelab.language.tensor_list import make_list_tensor_desc as make_list_tensor_desc
from tilelab.language.tuning import SkCap as SkCap
from tilelab.language.types import Direction, ShapePolicy
from tilelab.language.types import Ptr as Ptr
from tilelab.language.types import Scalar as Scalar
from tilelab.language.types import Tensor as Tensor
from tilelab.language.types import Tile as Tile
from tilelab.language.types import TileType as TileType
from tilelab.language.vector_function import vector_function as vector_function

DYNAMIC, STATIC = ShapePolicy.DYNAMIC, ShapePolicy.STATIC
Input, Output = Direction.Input, Direction.Output

Vf = vf

# Older spellings.
mutex = system
TensorLayout = Layout

ND, DN, NZ, ZN, ZZ, NN = Layout.ND, Layout.DN, Layout.NZ, Layout.ZN, Layout.ZZ, Layout.NN
NCHW, NC1HWC0, FRACTAL_Z = Layout.NCHW, Layout.NC1HWC0, Layout.FRACTAL_Z
NCDHW, NDC1HWC0, FRACTAL_Z_3D = Layout.NCDHW, Layout.NDC1HWC0, Layout.FRACTAL_Z_3D

if not _typing.TYPE_CHECKING:  # A type checker would accept any name.
    __getattr__ = _explain_missing(__name__)
