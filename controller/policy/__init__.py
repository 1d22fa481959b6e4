"""A policy: its specification, integer network, file format and store."""
