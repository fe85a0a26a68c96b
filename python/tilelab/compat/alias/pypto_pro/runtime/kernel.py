"""What `to_kernel_def` gives, where PyPTO Pro's callers import it."""

from tilelab.runtime.compiled import KernelDef

__all__ = ["KernelDef"]
