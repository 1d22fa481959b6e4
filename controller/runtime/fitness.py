"""Whether the profile's rate and guards can work on the link that was found."""

from collections.abc import Collection

from ...firmware_bridge.errors import LinkError
from ...firmware_bridge.link import Check
from ..profile import BUILT_IN_ROBOTS, Profile
from ..registry import parts_of

REPLY_SHARE_OF_PERIOD = 0.8
OFFERED_RATES_HZ = (100, 50, 20, 15, 10, 8, 5, 4, 3, 2, 1)


def check_rate(profile: Profile, round_trip_s: float | None) -> list[Check]:
    if round_trip_s is None:
        return []
    rate_hz, most_hz = profile.control.rate_hz, REPLY_SHARE_OF_PERIOD / max(round_trip_s, 1e-4)
    found = f"a round trip takes {round_trip_s * 1000:.1f} ms"
    if rate_hz <= most_hz:
        return [Check("rate", f"{found}, enough for {rate_hz:g} Hz")]
    # With room to spare, or the next measurement could refuse the new policy too.
    offered_hz = next((rate for rate in OFFERED_RATES_HZ if rate <= 0.9 * most_hz), 1)
    robot = profile.name if profile.name in BUILT_IN_ROBOTS else "YOUR_PROFILE.toml"
    raise LinkError(
        f"On this link {found}, too long for the policy's {rate_hz:g} Hz. Train one for a "
        f"rate that it can hold: pilotfish train {robot} --rate {offered_hz} -o slow.pfp",
        "rate",
    )


def check_guards(profile: Profile, measured: Collection[str]) -> list[Check]:
    """Names each limit that nothing on this robot can trip. `measured` is the link's."""
    safety, idle = profile.safety, {}
    if safety.min_battery_v and "battery_v" not in measured:
        idle["min_battery_v"] = "this robot reports no voltage"
    for part in parts_of(profile):
        idle |= part.idle_guards(profile, measured)
    return [Check("guards", f"safety.{key} guards NOTHING: {why}") for key, why in idle.items()]
