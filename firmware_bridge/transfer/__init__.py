"""Sending a file over a serial line, for flashing."""
