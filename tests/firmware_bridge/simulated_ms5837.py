"""The controls of the gauge in simulated_ms5837.h, and its data sheet's arithmetic in floats."""

import bisect
import ctypes

EXAMPLE_PROM = (0x9340, 34982, 36352, 20328, 22354, 26646, 26146)
"""The data sheet's C1 to C6, behind a first word that holds their CRC and the part's type."""
EXAMPLE_D1, EXAMPLE_D2 = 4958179, 6815414
ADC_COUNTS = range(1 << 24)
TROUBLES = ("unplugged", "SDA stuck", "SCL stuck")


def compensate(d1, d2, second_order=True):
    """Pressure in Pa and temperature in °C."""
    _, c1, c2, c3, c4, c5, c6 = EXAMPLE_PROM
    dt = d2 - c5 * 2**8
    temp = 2000 + dt * c6 // 2**23
    off, sens = c2 * 2**16 + c4 * dt / 2**7, c1 * 2**15 + c3 * dt / 2**8
    if not second_order:
        ti = offi = sensi = 0
    elif temp >= 2000:
        ti, offi, sensi = 2 * dt**2 / 2**37, (temp - 2000) ** 2 / 2**4, 0
    else:
        ti, offi, sensi = 3 * dt**2 / 2**33, 3 * (temp - 2000) ** 2 / 2, 5 * (temp - 2000) ** 2 / 8
        if temp < -1500:
            offi, sensi = offi + 7 * (temp + 1500) ** 2, sensi + 4 * (temp + 1500) ** 2
    return 10 * (d1 * (sens - sensi) / 2**21 - (off - offi)) / 2**13, (temp - ti) / 100


class Ms5837(ctypes.Structure):
    _fields_ = [("prom", ctypes.c_uint32 * 7)] + [
        (name, ctypes.c_uint32)
        for name in (
            *("d1", "d2", "is_plugged", "is_sda_stuck", "is_scl_stuck"),
            *("unplug_at_d1_bit", "stick_sda_at_d1_bit", "stick_scl_at_d1_bit", "next_d1_error"),
            *("n_d1_reads", "n_violations"),
        )
    ]

    def make_new(self):
        """The data sheet's example, not yet plugged in."""
        ctypes.memset(ctypes.addressof(self), 0, ctypes.sizeof(self))
        self.prom[:], self.d1, self.d2 = EXAMPLE_PROM, EXAMPLE_D1, EXAMPLE_D2

    def expose_to(self, pressure_pa, temperature_c):
        self.d2 = bisect.bisect(ADC_COUNTS, temperature_c, key=lambda d2: compensate(0, d2)[1])
        self.d1 = bisect.bisect(ADC_COUNTS, pressure_pa, key=lambda d1: compensate(d1, self.d2)[0])

    def suffer(self, trouble):
        """One of `TROUBLES`, or None to be plugged in and well."""
        is_unplugged, self.is_sda_stuck, self.is_scl_stuck = (trouble == each for each in TROUBLES)
        self.is_plugged = not is_unplugged
