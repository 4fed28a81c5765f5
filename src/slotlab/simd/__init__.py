"""What compiled code is written with: a vector type, its mathematics, and noise."""
