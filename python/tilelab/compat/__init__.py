"""PyPTO Pro's module paths, and stand-ins for the host libraries of an NPU machine."""
