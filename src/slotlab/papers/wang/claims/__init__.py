"""The papers' claims, as checks on a study's results."""
