"""`torch.autocast("npu")`, which casts the same operators as torch_npu does."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from tilelab.compat.backend.operators import ANY_NAMESPACE, ATEN, operator_named

_KEY = "AutocastPrivateUse1"
_KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastPrivateUse1)

_NARROWED = """
    _convolution addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc
    conv_transpose1d conv_transpose2d.input conv_transpose3d.input convolution einsum gru_cell
    linalg_multi_dot linear lstm_cell matmul mm mv prelu rnn_relu_cell rnn_tanh_cell
    scaled_dot_product_attention
    """
_IN_FP32 = """
    acos asin binary_cross_entropy_with_logits cdist cosh cosine_embedding_loss cosine_similarity
    cumprod cumsum dist erfinv exp expm1 frobenius_norm.dim group_norm hinge_embedding_loss
    huber_loss kl_div l1_loss layer_norm linalg_matrix_norm linalg_matrix_norm.str_ord
    linalg_vector_norm log log10 log1p log2 log_softmax.int logsumexp margin_ranking_loss mse_loss
    multi_margin_loss multilabel_margin_loss native_layer_norm nll_loss nll_loss2d norm.Scalar
    norm.ScalarOpt_dim nuclear_norm nuclear_norm.dim pdist poisson_nll_loss pow.Scalar
    pow.Tensor_Scalar pow.Tensor_Tensor prod prod.dim_int reciprocal renorm rsqrt sinh
    smooth_l1_loss soft_margin_loss softmax.int softplus sum sum.dim_IntList tan triplet_margin_loss
    """
_PROMOTED = "addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot"

_Policy = Callable[[set[torch.dtype]], torch.dtype]


def register() -> None:
    ANY_NAMESPACE.fallback(torch.library.fallthrough_kernel, _KEY)
    policies: dict[str, _Policy] = {
        _NARROWED: lambda given: torch.get_autocast_dtype("npu"),
        _IN_FP32: lambda given: torch.float32,
        _PROMOTED: lambda given: functools.reduce(torch.promote_types, given),
    }
    for names, policy in policies.items():
        for name in names.split():
            ATEN.impl(name, functools.partial(_run, f"aten::{name}", policy), _KEY)


def _is_eligible(value: object) -> bool:
    if not isinstance(value, torch.Tensor):
        return False
    return bool(value.is_floating_point() and value.dtype != torch.float64)


def _run(name: str, policy: _Policy, /, *args: Any, **kwargs: Any) -> Any:
    tree = torch.utils._pytree
    with torch._C._ExcludeDispatchKeyGuard(_KEYS):
        if given := {leaf.dtype for leaf in tree.tree_leaves((args, kwargs)) if _is_eligible(leaf)}:
            dtype = policy(given)
            args, kwargs = tree.tree_map_only(_is_eligible, lambda t: t.to(dtype), (args, kwargs))
        return operator_named(name)(*args, **kwargs)
