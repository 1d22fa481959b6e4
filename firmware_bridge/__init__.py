"""Bytes on wires: one module per protocol. Knows no task and no policy."""
