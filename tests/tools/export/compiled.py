"""An exported header, built and run: on this computer, and on an ATmega328P under simavr."""

import re
import subprocess
from pathlib import Path

import numpy as np

from tests.support import require_program

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wconversion", "-Wshadow"]
FILTER = """
#include <stdio.h>
#include "policy.h"
int main(void) {
    int16_t in[PILOTFISH_N_INPUTS], out[PILOTFISH_N_OUTPUTS];
    while (fread(in, sizeof in, 1, stdin)) {
        pilotfish_forward(in, out);
        fwrite(out, sizeof out, 1, stdout);
    }
    return pilotfish_self_test();
}
"""
# Prints the self-test's result, then for each input its cycles / 8 and its outputs.
AVR_PROGRAM = """
#include <avr/io.h>
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include "policy.h"
typedef char int_has_16_bits[sizeof(int) == 2 ? 1 : -1];
static const int16_t inputs[][PILOTFISH_N_INPUTS] PROGMEM = {%s};
static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = (uint8_t)c; }
static void report(uint16_t value) {
    put('=');
    for (int shift = 12; shift >= 0; shift -= 4) put("0123456789abcdef"[value >> shift & 15]);
    put('\\n');
}
static void (*volatile forward)(const int16_t *, int16_t *) = pilotfish_forward;
int main(void) {
    int16_t in[PILOTFISH_N_INPUTS], out[PILOTFISH_N_OUTPUTS];
    UCSR0B = 1 << TXEN0;
    TCCR1B = 1 << CS11;
    report((uint16_t)pilotfish_self_test());
    for (unsigned row = 0; row < sizeof inputs / sizeof *inputs; row++) {
        memcpy_P(in, inputs[row], sizeof in);
        TCNT1 = 0;
        forward(in, out);
        report(TCNT1);
        for (int i = 0; i < PILOTFISH_N_OUTPUTS; i++) report((uint16_t)out[i]);
    }
    cli();
    sleep_mode();
    return 0;
}
"""


def run(*command, **options):
    program = require_program(command[0]) if isinstance(command[0], str) else command[0]
    done = subprocess.run([program, *command[1:]], capture_output=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done


def hard_inputs(policy, count, seed=0):
    """Of every size, with the ends of the range, and those that push each first sum furthest."""
    rng = np.random.default_rng(seed)
    inputs = rng.integers(-32768, 32768, (count, policy.n_inputs), np.int16)
    inputs >>= rng.integers(0, 12, (count, 1), np.int16)
    inputs[::8] = rng.choice([-32768, -32767, -1, 0, 1, 32767], inputs[::8].shape)
    furthest = np.where(policy.layers[0].weights < 0, -32768, 32767)[: count // 8]
    inputs[: 2 * len(furthest)] = np.vstack([furthest, -1 - furthest])
    return inputs


def on_this_computer(folder: Path, inputs, *flags):
    """`folder` holds policy.h. Fails unless the self-test passes too."""
    (folder / "filter.c").write_text(FILTER)
    run("gcc", *STRICT, *flags, "filter.c", "-o", "filter", cwd=folder)
    outputs = run(folder / "filter", input=inputs.tobytes()).stdout
    return np.frombuffer(outputs, np.int16).reshape(len(inputs), -1)


def build_for_avr(folder: Path, source, *flags):
    (folder / "avr.c").write_text(source)
    run("avr-gcc", "-mmcu=atmega328p", "-Os", *STRICT, *flags, "avr.c", "-o", "avr.elf", cwd=folder)
    sizes = run("avr-size", "avr.elf", cwd=folder).stdout.splitlines()[1].split()
    text, data, bss = map(int, sizes[:3])
    return {"flash_bytes": text + data, "static_ram_bytes": data + bss}


def on_atmega328p(folder: Path, inputs):
    """The self-test's result, the cycles of each call, and the outputs."""
    rows = ",".join("{" + ",".join(map(str, row)) + "}" for row in inputs.tolist())
    build_for_avr(folder, AVR_PROGRAM % rows)
    done = run("simavr", "-m", "atmega328p", "-f", "16000000", "avr.elf", cwd=folder)
    words = [int(word, 16) for word in re.findall(rb"=([0-9a-f]{4})", done.stdout + done.stderr)]
    table = np.array(words[1:], np.uint16).reshape(len(inputs), -1)
    return words[0], 8 * table[:, 0].astype(int), table[:, 1:].astype(np.int16)
