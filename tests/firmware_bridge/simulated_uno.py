"""The real sketch, built by gcc-avr and run by simavr, as a `Device` in lockstep."""

import ctypes
import subprocess
from pathlib import Path

from tests.firmware_bridge.simulated_ms5837 import Ms5837
from tests.support import ROOT, require_program

CYCLES_PER_S = 16_000_000
CYCLES_PER_US = 16
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
SKETCH = ROOT / "firmware_bridge/arduino/pilotfish_board/pilotfish_board.ino"
PROTOCOL_1_SKETCH = Path(__file__).with_name("sketch_protocol_1.ino")
"""As it was released."""
CORE_FILES = ["hooks.c", "wiring.c", "wiring_analog.c", "wiring_digital.c"]
CORE_FILES += ["main.cpp", "HardwareSerial.cpp", "HardwareSerial0.cpp", "WMath.cpp", "Print.cpp"]
LEAK_BIT, KILL_BIT = 1 << 3, 1 << 4
OnPulse = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_uint64, ctypes.c_uint64)


def build(folder, sketch=SKETCH):
    """The sketch's ELF file and the simulator's library."""
    core = ARDUINO / "cores/arduino"
    compiler = [
        require_program("avr-gcc"),
        *("-mmcu=atmega328p", "-DF_CPU=16000000L", "-Os", "-ffunction-sections", "-fdata-sections"),
        *("-I", core, "-I", ARDUINO / "variants/standard"),
    ]
    as_cpp = ["-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics"]
    strictly = ["-Wall", "-Wextra", "-Werror", "-include", "Arduino.h", "-x", "c++"]
    linked = ["-Wl,--gc-sections", "sketch.o", *(core / name for name in CORE_FILES)]
    simulator = [Path(__file__).with_suffix(".c"), "-I/usr/include/simavr", "-lsimavr"]
    for command in (
        [*compiler, *as_cpp, *strictly, "-c", sketch, "-o", "sketch.o"],
        [*compiler, *as_cpp, "-w", *linked, "-o", "board.elf"],
        [require_program("gcc"), "-O2", "-shared", "-fPIC", *simulator, "-o", "uno.so"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder / "board.elf", folder / "uno.so"


class SimulatedUno:
    """One at a time in a process. `pulses[channel]` lists (cycle it rose at, cycles it lasted)."""

    resets_on_open = True

    def __init__(self, elf_path, library_path):
        self._elf_path = elf_path
        self._uno = ctypes.CDLL(str(library_path))
        self._on_pulse = OnPulse(lambda channel, *pulse: self.pulses[channel].append(pulse))
        self._sent = ctypes.create_string_buffer(1 << 16)
        self.battery_v, self.leak, self.kill_switch = 15.6, False, False
        self.gauge = Ms5837.in_dll(self._uno, "gauge")
        self.gauge.make_new()
        self.reboot(0.0)

    def reboot(self, now_s):
        self.pulses = [[] for _ in range(8)]
        self._started_s = now_s
        self._outbox = b""
        assert self._uno.power_on(bytes(self._elf_path), self._on_pulse) == 0

    def cycle_at(self, now_s):
        return round((now_s - self._started_s) * CYCLES_PER_S)

    def feed(self, data, now_s):
        self._outbox = self.advance(now_s)
        self._uno.feed(data, len(data))

    def advance(self, now_s):
        levels = LEAK_BIT * (not self.leak) | KILL_BIT * self.kill_switch
        self._uno.drive_port_b(LEAK_BIT | KILL_BIT, levels)
        self._uno.set_a0(round(self.battery_v * 1000 / 11))
        size = self._uno.run_until(ctypes.c_uint64(self.cycle_at(now_s)), self._sent)
        assert size >= 0, "the firmware crashed"
        assert not self.gauge.n_violations, "the firmware broke a rule of the gauge's data sheet"
        sent, self._outbox = self._outbox + self._sent[:size], b""
        return sent

    def _set_depth_m(self, depth_m):
        """In sea water. None unplugs the gauge."""
        self.gauge.is_plugged = depth_m is not None
        if depth_m is not None:
            self.gauge.expose_to(101_325 + 10_051.816 * depth_m, 15.0)

    depth_m = property(fset=_set_depth_m)

    @property
    def longest_turn_us(self):
        """The longest that the sketch has gone without a look at its watchdog and kill switch."""
        return ctypes.c_uint64.in_dll(self._uno, "longest_turn_cycles").value / CYCLES_PER_US

    @property
    def outputs(self):
        return [pulses[-1][1] / CYCLES_PER_US if pulses else 0 for pulses in self.pulses]
