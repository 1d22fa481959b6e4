"""A ring of IR sensors, whose signal rises as a surface comes nearer."""
