"""What the paper adds to a page."""
