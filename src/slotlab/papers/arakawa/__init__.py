"""Arakawa: the one-shot memory, the agents that discover rules with it, and their claims."""
