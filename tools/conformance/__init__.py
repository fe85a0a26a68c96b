"""Runs the device tests and doc examples of a PyPTO checkout on tilelab."""
