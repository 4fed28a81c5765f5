"""Spike times, from arrays or NWB files, binned around the events of a table of trials."""
