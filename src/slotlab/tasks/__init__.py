"""Tasks, and the Trials that they make."""
