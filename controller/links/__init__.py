"""Each kind of link: its profile keys, and how a command becomes its outputs."""
