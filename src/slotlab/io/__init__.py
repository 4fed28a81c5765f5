"""Files: users' tables and arrays, and slotlab's own formats."""
