"""Errors meant for the user. Anything else that is raised is a bug."""


class PilotfishError(Exception):
    """Bad input or device trouble. The text says what was found, what was expected, what to do."""


class LinkError(PilotfishError):
    """The robot cannot be reached, or is not fit to be driven.

    `stage` names the line of `doctor` that failed, such as port, firmware, failsafe or gauge.
    """

    def __init__(self, message: str, stage: str = "link") -> None:
        super().__init__(message)
        self.stage = stage


class PortError(LinkError):
    """The port itself failed: missing, forbidden, busy, unplugged or full."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "port")
