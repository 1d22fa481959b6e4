"""Byte streams: serial devices, sockets and pipes, each with one owner."""
