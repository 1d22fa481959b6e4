"""A store's listing, for people."""

from ...controller.policy.store import ID_LENGTH, Listing, StoredPolicy
from ..cli.text_table import format_table


def format_listing(listing: Listing) -> str:
    lines = [f"Store {listing['folder']}"]
    if listing["policies"]:
        rows = [("", "id", "name", "robot", "flashed (UTC)", "last run")]
        rows += map(_row, listing["policies"])
        lines.append(format_table(rows))
    return "\n".join([*lines, *filter(None, [listing["problem"]])])


def _row(stored: StoredPolicy) -> tuple[str, str, str, str, str, str]:
    run = stored["last_run"]
    return (
        ", ".join(word for word in ("active", "damaged") if stored.get(word)),
        stored["sha256"][:ID_LENGTH],
        stored["name"],
        stored["robot"],
        _minute(stored["flashed_at"]),
        f"{_minute(run['ended_at'])} {'ok' if run['ok'] else 'FAULT'}: {run['reason']}"
        if run
        else "never",
    )


def _minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")
