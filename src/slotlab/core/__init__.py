"""What every part speaks: spaces, events, trials and recordings. Nothing here needs Numba."""
