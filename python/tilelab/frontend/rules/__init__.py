"""Checks the rules of src/rules that only a kernel's Python shows. They emit breaches, and never
refuse a kernel. The engine knows in which releases each rule holds, and compares dtypes."""
