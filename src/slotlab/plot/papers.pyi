from slotlab.papers.figures import *  # noqa: F403
