"""Training: settings, the loop, a plain reference step and the compiled one."""
