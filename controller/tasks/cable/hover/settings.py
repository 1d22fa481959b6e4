"""The keys that the cable task adds for a vehicle with four axes."""

from ....profile.schema import Section, key
from ..settings import Cable


class KnownCable(Cable):
    diameter_m: float = key(0.0, "Its thickness, which gives the scale. 0 if unknown.", 0, 5)


class Altitude(Section):
    hold_m: float = key(
        0.0, "Height to hold once the scale is known. 0 holds that of the hand-over.", 0, 20
    )
    altimeter_delay_s: float = key(0.5, "How late an altimeter's readings are.", 0, 3)


class Dive(Section):
    safe_depth_m: float = key(
        1.0, "The water is surely deeper than this: it may descend so far blind.", 0, 11_000
    )
    search_radius_m: float = key(7.0, "How far from the start to search for the cable.", 0, 200)
    min_length_m: float = key(6.0, "A shorter line is not taken for the cable.", 0, 1000)
    max_gap_m: float = key(3.0, "The longest buried stretch to look beyond.", 0, 50)
    duration_s: float = key(900.0, "How long a dive may last without --duration.", 10, 86_400)
    ascent_s: float = key(120.0, "How long it may climb under power at the end.", 1, 3600)


class HoverTaskSettings(Section):
    cable: KnownCable = key(KnownCable(), "The cable and the water around it.")
    altitude: Altitude = key(Altitude(), "The height above the bottom.")
    dive: Dive = key(Dive(), "The bounds of `run --dive`.")
