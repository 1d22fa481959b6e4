"""The record of a run: writing it, reading it and replaying it."""
