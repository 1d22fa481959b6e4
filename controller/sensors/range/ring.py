"""The IR readings as a picture: a wedge for each sensor round the robot, ahead being up."""

import math
from collections.abc import Sequence

from ...profile import Profile

BODY, REACH, LABELS = 26.0, 74.0, 87.0
MAX_LABELLED = 16


def ir_ring_svg(readings: Sequence[float], profile: Profile) -> str:
    """It holds numbers only, so a page may embed it as it is. page.css gives its colours."""
    angles_deg, safety = profile.ir.angles_deg, profile.safety
    half_width_deg = min(13.0, 150 / len(angles_deg))
    parts = []
    for angle_deg, reading in zip(angles_deg, readings, strict=True):
        # The root shows a wall some centimetres off, whose signal is a few percent of full scale.
        share = math.sqrt(min(max(reading / safety.ir_full_scale, 0.0), 1.0))
        sides = angle_deg - half_width_deg, angle_deg + half_width_deg
        parts.append(_wedge(*sides, REACH, "reach"))
        look = "near" if reading >= safety.too_near else "signal"
        parts.append(_wedge(*sides, BODY + share * (REACH - BODY), look))
        if len(angles_deg) <= MAX_LABELLED:
            x, y = _point(angle_deg, LABELS).split()
            parts.append(f'<text x="{x}" y="{y}">{reading:.4g}</text>')
    return (
        '<svg class="ring" viewBox="-104 -100 208 200" role="img" aria-label="IR readings">'
        f'{"".join(parts)}<circle class="body" r="{BODY - 2}"/>'
        '<path class="nose" d="M0 -15 9 6 0 1 -9 6z"/></svg>'
    )


def _wedge(from_deg: float, to_deg: float, radius: float, look: str) -> str:
    inner, outer = _point(from_deg, BODY), _point(from_deg, radius)
    arc = f"A{radius:.1f} {radius:.1f} 0 0 0 {_point(to_deg, radius)}"
    return f'<path class="{look}" d="M{inner}L{outer}{arc}L{_point(to_deg, BODY)}z"/>'


def _point(angle_deg: float, radius: float) -> str:
    angle = math.radians(angle_deg)
    return f"{-radius * math.sin(angle):.1f} {-radius * math.cos(angle):.1f}"
