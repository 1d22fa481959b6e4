"""The fields of a cable measurement, by position. States read only the first five."""

FOUND, THETA, XG, YG, BEND = range(5)
CABLE_FIELDS = ("found", "theta", "xg", "yg", "bend")
