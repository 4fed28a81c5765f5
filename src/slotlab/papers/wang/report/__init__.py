"""The paper's sections of a page."""
