"""Rule discovery with a one-shot sequence memory."""
