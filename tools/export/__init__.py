"""Policies to and from other formats."""
