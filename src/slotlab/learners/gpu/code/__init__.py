"""What runs on the GPU, in Python for numba-cuda."""
