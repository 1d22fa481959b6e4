"""The command parser of the stock e-puck firmware, with its traps."""

import re
import struct
from collections.abc import Generator, Sequence
from typing import NamedTuple

from ....controller.interfaces import Command
from ....controller.profile import Profile
from ...training.world import World
from ..electronics import Electronics

BANNER = (
    b"\x0c\x07WELCOME to the SerCom protocol on e-Puck\r\n"
    b'the EPFL education robot type "H" for help\r\n'
)
MAX_LINE_BYTES = 256
_NUMBER = re.compile(rb",\s*([-+]?\d{1,9})")


class Firmware(NamedTuple):
    version: str
    hardware: str | None
    generation: int
    battery: str | None
    """raw or flag."""


_FACTORY_1, _FACTORY_2 = "1.2.2 August 2008 GCtronic", "2.0 January 2018 GCtronic"
FIRMWARES = {
    "epuck1": Firmware(_FACTORY_1, "FFFF", 1, "raw"),
    "epuck1_rev11": Firmware(_FACTORY_1, "FFFF", 1, "flag"),
    "epuck1_btcom": Firmware("2.0.0 January 2008", None, 1, None),
    "epuck2": Firmware(_FACTORY_2, "FFF7", 2, "raw"),
    "epuck2_usb": Firmware(_FACTORY_2, "FFF7", 2, "raw"),
    "epuck2_asercom1": Firmware(_FACTORY_1, "FFF7", 2, "raw"),
}


class EpuckDevice:
    """Outputs are the left and right wheel's speed in steps a second."""

    resets_on_open = False

    def __init__(self, firmware: str = "epuck2") -> None:
        self._firmware = FIRMWARES[firmware]
        self._second = self._firmware.generation == 2
        self._arguments = {"D": 4, "L": 2, "w": 35}
        if self._firmware.hardware:
            self._arguments["P"] = 4
        if self._firmware.version == _FACTORY_2:
            self._arguments["\t"] = 19  # F7: all actuators.
        self.proximity: Sequence[float] = (0,) * 8
        self.full_scale = 4095
        self.ambient: Sequence[float] = (3900,) * 8
        self.battery_raw = 3200 if self._second else 2400
        self.reboot(0.0)

    def reboot(self, now_s: float) -> None:
        self.outputs: Sequence[float] = (0, 0)
        self.encoders = [0, 0]
        self.avoiding = False
        """The e-puck2's own obstacle avoidance has the wheels."""
        self._requested = [0, 0]
        self._offsets = [0] * 8
        self._outbox = BANNER
        self._parser = self._parse()
        next(self._parser)

    def feed(self, data: bytes, now_s: float) -> None:
        for byte in data:
            self._parser.send(byte)

    def advance(self, now_s: float) -> bytes:
        sent, self._outbox = self._outbox, b""
        return sent

    def _parse(self) -> Generator[None, int, None]:
        while True:
            byte = yield
            if byte >= 0x80:
                reply = b""
                while byte:
                    letter, arguments = chr(256 - byte), bytearray()
                    for _ in range(self._arguments.get(letter, 0)):
                        arguments.append((yield))
                    reply += self._binary(letter, arguments)
                    byte = yield
                self._outbox += reply
            elif byte:
                # An empty line does not end text mode, which then swallows binary frames.
                while byte in b"\r\n":
                    byte = yield
                line = bytearray()
                while byte not in b"\r\n":
                    if len(line) < MAX_LINE_BYTES:
                        line.append(byte)
                    byte = yield
                self._outbox += self._text(line).encode()

    def _binary(self, letter: str, arguments: bytearray) -> bytes:
        if letter == "D":
            self._request(struct.unpack("<2H" if self._second else "<2h", arguments))
        elif letter == "P" and arguments:
            self.encoders = list(struct.unpack("<2h", arguments))
        elif letter == "\t" and arguments:
            flags, *values = struct.unpack_from("<B2h", arguments)
            if flags & 1:
                self._calibrate()
            self.avoiding = bool(flags & 2)
            if flags & 4:
                self.encoders = values
            else:
                self._drive(values)
        values = self._read(letter)
        return struct.pack(f"<{len(values)}H", *(value & 0xFFFF for value in values))

    def _text(self, line: bytearray) -> str:
        letter = chr(line[0]) if line[0] == ord("b") else chr(line[:1].upper()[0])
        numbers: list[int] = []
        at = 1
        while len(numbers) < 2 and (number := _NUMBER.match(line, at)):
            numbers.append(int(number[1]))
            at = number.end()
        if letter == "D":  # A number that is missing keeps its last value.
            self._request(numbers + self._requested[len(numbers) :])
        elif letter == "P":
            self.encoders[: len(numbers)] = numbers
        elif letter == "S":
            self._drive((0, 0))
        elif letter == "V":
            hardware = self._firmware.hardware
            second_line = f"HW version: {hardware}\r\n" if hardware else ""
            return f"v,Version {self._firmware.version}\r\n{second_line}"
        elif letter == "K":
            self._calibrate()
            return (
                "k, Starting calibration - Remove any object in sensors range\r\n"
                "k, Calibration finished\r\n"
            )
        elif letter not in "ENOQLBFb":
            return "z,Command not found\r\n"
        return ",".join([letter.lower(), *map(str, self._read(letter))]) + "\r\n"

    def _read(self, letter: str) -> list[int]:
        if letter == "N":
            pairs = zip(self.proximity, self._offsets, strict=True)
            return [min(max(round(value) - offset, 0), self.full_scale) for value, offset in pairs]
        if letter == "b" and self._firmware.battery:
            is_flag = self._firmware.battery == "flag"
            return [int(self.battery_raw >= 2070) if is_flag else self.battery_raw]
        if letter == "O":
            return [round(value) for value in self.ambient]
        return {"E": self._requested, "Q": self.encoders}.get(letter, [])

    def _calibrate(self) -> None:
        self._offsets = [round(value) for value in self.proximity]

    def _request(self, speeds: Sequence[int]) -> None:
        self._requested = list(speeds)
        self._drive(speeds)

    def _drive(self, speeds: Sequence[int]) -> None:
        top = 1100 if self._second else 1000
        if not self.avoiding:
            wrapped = ((speed + 0x8000) % 0x10000 - 0x8000 for speed in speeds)
            self.outputs = tuple(min(max(speed, -top), top) for speed in wrapped)


class EpuckElectronics(Electronics):
    device: EpuckDevice
    senses_world = True

    def __init__(self, profile: Profile) -> None:
        self.profile, self.device = profile, EpuckDevice()

    def command(self, world: World, now_s: float) -> Command:
        return tuple(speed / self.profile.wheels.max_steps_per_s for speed in self.device.outputs)

    def sense(self, world: World) -> None:
        self.device.proximity = world.measure()[0].tolist()
