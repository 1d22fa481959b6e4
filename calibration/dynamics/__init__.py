"""A vehicle's masses, drags and delay, from a logged manoeuvre."""
