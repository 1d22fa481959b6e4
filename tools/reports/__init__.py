"""Pages, tables and videos made from logs."""
