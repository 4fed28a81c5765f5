"""The compiled training step. `docs/performance.md` explains its design."""
