"""Recurrent networks: their weights, simulation and files."""
