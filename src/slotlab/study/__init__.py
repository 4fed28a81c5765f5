"""Studies: populations of networks, trained into a folder."""
