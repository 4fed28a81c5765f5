"""Users' tables of trials, and their activity."""
