"""A round robot on two wheels."""
