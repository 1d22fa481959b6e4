"""What a report shows of a real run along a cable."""

import numpy as np

from ....controller.flightlog.columns import Columns
from ....controller.sensors.camera.geometry import View
from ....controller.tasks.cable.measurement import CONFIDENCE, FOUND, THETA, XG, YG
from ....controller.tasks.cable.rewards import is_centred
from ....controller.util.arrays import Bools, Floats
from ...reports.measures import LogMeasures, Measure

OUT_OF_SIGHT_S = 1.0


class CableMeasures(LogMeasures):
    own = {
        "in_view_share": Measure("Cable in view", "{:.1%}", "the detector found it"),
        "centred_share": Measure("Centred", "{:.1%}", "within 15°, and 15% of the frame's centre"),
        "angle_deg": Measure("Cable's angle", "{:.1f}°", "mean, while in view"),
        "offset": Measure("Cable's offset", "{:.2f}", "mean, in half-frames"),
        "sight_losses": Measure(
            "Lost from sight", "{:,.0f} ×", f"for {OUT_OF_SIGHT_S:g} s or more", False
        ),
        "surge": Measure("Surge command", "{:.2f}", "mean share of full force"),
        "speed_m_per_s": Measure("Speed", "{:.3f} m/s", "from image motion"),
    }
    _seen_at = _n_ticks = 0

    def add_own(self, batch: Columns, counted: Bools) -> None:
        """A tick without a frame says nothing of the cable."""
        add = self.tally.add
        # A dive's descent, search and ascent are not meant to keep the cable in view.
        counted = counted & batch.is_at_task
        add("surge", batch.sent[counted, 0])
        counted = counted & batch.measured
        if not counted.any():
            return
        measurement = batch.measurement[counted]
        in_view = measurement[:, FOUND] > 0
        if in_view.any():
            self.last_seen_s = float(batch.t_s[counted][in_view][-1])
        add("in_view_share", in_view)
        place = measurement[:, [THETA, XG, XG if View(self.profile.camera).looks_ahead else YG]]
        add("centred_share", in_view & is_centred(*place.T))
        add("angle_deg", np.degrees(np.abs(measurement[in_view, THETA])))
        add("offset", np.abs(measurement[in_view, XG]))
        if "u_m_per_s" in batch.notes:
            add("speed_m_per_s", batch.notes["u_m_per_s"][counted])
        count = self._n_ticks + 1 + np.arange(len(in_view))
        seen_at = np.maximum.accumulate(np.where(in_view, count, self._seen_at))
        add("sight_losses", count - seen_at == max(round(OUT_OF_SIGHT_S / self.period_s), 1))
        self._n_ticks, self._seen_at = count[-1], seen_at[-1]

    def signals(self, batch: Columns) -> dict[str, Floats]:
        measurement = batch.measurement
        seen = np.where(measurement[:, FOUND, None] > 0, measurement, np.nan)
        return {
            "cable's angle, degrees to starboard": np.degrees(seen[:, THETA]),
            "cable's offset, half-frames to starboard": seen[:, XG],
            "detector's confidence": measurement[:, CONFIDENCE],
        }
