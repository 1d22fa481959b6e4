"""The profile's section on when a run stops."""

from .schema import Section, key


class Safety(Section):
    countdown_s: float = key(3.0, "Steady readings needed before anything moves.", 0.2, 600)
    resume_s: float = key(0.3, "Steady readings needed to go on after a fault.", 0.05, 600)
    stale_s: float = key(0.5, "How overdue a reading may be before the robot stops.", 0.02, 3)
    link_silent_s: float = key(0.5, "Silence after which the link counts as lost.", 0.05, 5)
    patience_s: float = key(10.0, "How long to wait, stopped, for a fault to pass.", 0, 600)
    min_battery_v: float = key(0.0, "Stop below this voltage, where it is reported.", 0, 100)
    battery_sag_s: float = key(1.0, "How long the voltage may dip below that.", 0, 60)
    lock_timeout_s: float = key(60.0, "How long to wait for the conditions to start.", 1, 3600)
    frozen_s: float = key(1.0, "Identical readings for this long mean a frozen sensor.", 0.2, 60)
    max_depth_m: float = key(
        10.0, "Stop below this depth, where it is reported.", 0.1, 11_000, task="cable"
    )
    ir_full_scale: float = key(4095.0, "Largest possible IR reading.", 1, 1e9, task="wall")
    too_near: float = key(
        3000.0, "A forward sensor's reading at which the robot halts.", 1, 1e9, task="wall"
    )
