"""Speeds beside NumPy, torch and hand-written C. docs/performance.md gives the method."""
