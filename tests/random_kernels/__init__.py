"""Random kernels from seeds: valid ones against a NumPy model, and damaged ones for their errors.

PYTHONPATH=tests python -m random_kernels --seeds 0:5000
PYTHONPATH=tests python -m random_kernels --seeds 0:2000 --damaged 20
"""
