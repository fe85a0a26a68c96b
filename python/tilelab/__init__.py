"""Runs PyPTO Pro kernels, written for the Ascend 950, on an ordinary CPU."""
