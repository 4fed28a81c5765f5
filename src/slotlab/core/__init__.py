"""What every part speaks: spaces, events, trials and recordings. Nothing here needs Numba."""

import lazy_loader

# For `slotlab.circular`. Importing it here would make the command line wait for NumPy.
__getattr__ = lazy_loader.attach(__name__, ["circular"])[0]
