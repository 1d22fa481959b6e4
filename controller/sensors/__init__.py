"""Each sensor: its profile keys, its readings and their health."""
