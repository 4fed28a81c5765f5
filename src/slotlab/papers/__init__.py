"""What belongs to the two papers. Nothing general imports it."""
