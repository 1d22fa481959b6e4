"""Descriptors 0 to 2, which a shell's `<&-` or a service manager can leave closed."""

import os


def occupy_standard_descriptors() -> None:
    """Open the null device on each that is closed.

    A port opened on one would be sent whatever is printed, and a child process would replace it.
    """
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
