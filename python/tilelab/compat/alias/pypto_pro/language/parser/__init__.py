"""Holds the older path of the exception classes."""
