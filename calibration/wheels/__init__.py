"""The wheels' size and strength, from measured legs."""
