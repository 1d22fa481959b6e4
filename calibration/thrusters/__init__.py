"""A thruster's curve, from a bollard test."""
