"""Pure functions from Recordings and networks to labelled results."""
