"""Training many networks side by side on one NVIDIA GPU. Only `code` needs numba-cuda to be imported."""
