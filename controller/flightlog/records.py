"""What a log's records hold. docs/logs.md describes each kind."""

from collections.abc import Iterator
from typing import Any

from ...firmware_bridge.link import Telemetry
from ..pilot import Pilot
from ..runtime.tick import Tick
from .frames import Shot, shrink, to_jpeg

Record = dict[str, Any]
Entry = tuple[int, Tick, bytes | None, bytes | None, Record | None]
"""A tick's number, the tick, its measurement and state as bytes, and the memory after it."""


def header_record(pilot: Pilot, about: dict[str, Any]) -> Record:
    return {
        "kind": "header",
        "about": about,
        "profile": pilot.profile.to_stored_table(),
        "policy": pilot.policy.data,
        "axes": pilot.axes,
        "measurement_names": pilot.task.measurement_names(pilot.profile),
    }


def memory_record(before_tick: int, pilot: Pilot, learnt_policy: bytes | None) -> Record:
    return {
        "kind": "memory",
        "before_tick": before_tick,
        "arrays": pilot.save_memory(),
        "policy": learnt_policy,
    }


def frame_record(shot: Shot) -> Record:
    height, width = shot.image.shape[:2]
    return {
        "kind": "frame",
        "t_s": shot.t_s,
        "camera_size": (width, height),
        "measurement": shot.measurement,
        "jpeg": to_jpeg(shrink(shot.image)),
    }


def tick_records(entries: list[Entry]) -> Iterator[Record]:
    """Runs of consecutive ticks, each followed by the memory saved after its last tick."""
    start = 0
    for end, (number, tick, _, _, memory) in enumerate(entries, 1):
        is_last_in_run = end == len(entries) or entries[end][0] != number + 1
        if memory or is_last_in_run or (tick.notes and "policy" in tick.notes):
            yield _ticks_record(entries[start:end])
            start = end
        if memory:
            yield memory


def _ticks_record(entries: list[Entry]) -> Record:
    """By column, which is several times quicker to pack and to read than by tick."""
    numbers, ticks, measurements, states, _ = zip(*entries, strict=True)
    columns: Record = dict(zip(Tick._fields, zip(*ticks, strict=True), strict=True))
    telemetry = zip(Telemetry._fields, zip(*columns["telemetry"], strict=True), strict=True)
    return columns | {
        "kind": "ticks",
        "first": numbers[0],
        "measurement": measurements,
        "state": states,
        "telemetry": {
            name: values for name, values in telemetry if values.count(None) < len(ticks)
        },
    }
