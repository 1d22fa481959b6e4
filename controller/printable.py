"""Text from users' files, made safe to show."""

MAX_TEXT_CHARACTERS = 200


def one_line(text: object, max_characters: int = MAX_TEXT_CHARACTERS) -> str:
    """With nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in str(text)[:max_characters])
