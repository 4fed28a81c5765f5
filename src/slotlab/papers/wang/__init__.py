"""Wang, Fusi and Stachenfeld: the two types of network, the slot circuit, and their claims."""
