"""The profile's section on the walls to be followed."""

from ...errors import ProfileError
from ...profile.schema import Decider, Section, check_ranges, key

MAX_CORNERS = 200


class Course(Section):
    side: str = key(
        "right", "The side on which to keep the wall.", choices=("right", "left"), by=Decider.LATEST
    )
    search_s: float = key(60.0, "How long to look for a wall before giving up.", 1, 3600)
    arena: str = key(
        "mixed",
        "Simulated arenas: mixed (inside corners, outside corners and curves), box or round.",
        choices=("mixed", "box", "round"),
        by=Decider.SIMULATION,
    )
    size_m: tuple[float, float] = key(
        (0.5, 1.5), "Smallest and largest width of arena.", 0.1, 50, by=Decider.SIMULATION
    )
    corners_m: tuple[tuple[float, float], ...] = key(
        (),
        "Your own arena instead, as [[x, y], ...] in order round its wall.",
        -50,
        50,
        by=Decider.SIMULATION,
    )
    reflectance: float = key(1.0, "The walls' brightness: under 1 for dark ones.", 0.02, 5)
    start_gap_m: tuple[float, float] = key(
        (0.01, 0.03), "Gap between body and wall at the start of a simulated run.", 0.001, 5
    )
    band_m: tuple[float, float] = key((0.005, 0.04), "The gap that counts as following.", 0, 5)
    max_delay_steps: int = key(
        1, "Simulated commands act up to this many steps late.", 0, 20, by=Decider.SIMULATION
    )

    def check(self) -> None:
        check_ranges(size_m=self.size_m, start_gap_m=self.start_gap_m, band_m=self.band_m)
        if self.corners_m and not 3 <= len(set(self.corners_m)) <= MAX_CORNERS:
            raise ProfileError(
                f"corners_m has {len(set(self.corners_m))} different points, but must have 3 to "
                f"{MAX_CORNERS}, or none."
            )
