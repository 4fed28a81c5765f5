"""Events and Recordings: what every analysis reads."""
