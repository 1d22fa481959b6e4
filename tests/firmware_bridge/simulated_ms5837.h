/* An MS5837-30BA on an I2C bus, edge by edge. Python sets `gauge` (see simulated_ms5837.py). */
#include <stdint.h>

enum { ADDRESS = 0x76, CYCLES_PER_US = 16, RESET_US = 2800, SHORTEST_HALF_CLOCK_CYCLES = 76 };
static const int CONVERSION_US[] = {600, 1170, 2280, 4540, 9040, 18080};

struct {
  uint32_t prom[7], d1, d2;
  uint32_t is_plugged, is_sda_stuck, is_scl_stuck;
  uint32_t unplug_at_d1_bit; /* From 1: it is unplugged as it is about to send that bit of D1. */
  uint32_t stick_sda_at_d1_bit, stick_scl_at_d1_bit;
  uint32_t next_d1_error; /* Added to one conversion. */
  uint32_t n_d1_reads;
  uint32_t n_violations; /* A line driven high, a clock over 100 kHz, a command that came early. */
} gauge;

typedef struct { int sda, scl; } lines_t;

static struct {
  enum { IDLE, ADDRESSED, COMMANDED, SENDING } mode;
  int n_clocks, pulls_sda, was_reset, is_converting_d1, is_sending_d1, n_bits_sent;
  uint8_t byte;
  uint32_t conversion, reply; /* The reply's next bit is its highest. */
  uint64_t busy_until;
} chip;
static lines_t last_lines, last_master;
static uint64_t scl_moved_at;

static void power_on_gauge(void) {
  memset(&chip, 0, sizeof chip);
  last_lines = last_master = (lines_t){1, 1};
  scl_moved_at = 0;
}

static void obey(uint8_t command, uint64_t now) {
  int is_reset = command == 0x1E, oversampling = (command & 0x0F) / 2;
  if (!is_reset && now < chip.busy_until) gauge.n_violations++;
  chip.reply = chip.is_sending_d1 = chip.n_bits_sent = 0;
  if (is_reset) {
    chip.was_reset = 1;
    chip.conversion = 0;
    chip.busy_until = now + RESET_US * CYCLES_PER_US;
  } else if (command >= 0xA0 && command <= 0xAC) {
    chip.reply = chip.was_reset ? gauge.prom[oversampling] << 16 : 0;
  } else if ((command & 0xE1) == 0x40 && oversampling < 6) {
    chip.is_converting_d1 = command < 0x50;
    chip.conversion = chip.is_converting_d1 ? gauge.d1 + gauge.next_d1_error : gauge.d2;
    if (chip.is_converting_d1) gauge.next_d1_error = 0;
    chip.busy_until = now + CONVERSION_US[oversampling] * CYCLES_PER_US;
  } else if (command == 0x00) {
    chip.reply = chip.was_reset ? chip.conversion << 8 : 0;
    chip.conversion = 0;
    chip.is_sending_d1 = chip.is_converting_d1;
    gauge.n_d1_reads += chip.is_sending_d1;
  }
}

static void put_bit(void) {
  uint32_t bit_number = ++chip.n_bits_sent;
  chip.pulls_sda = !(chip.reply >> 31);
  chip.reply <<= 1;
  if (chip.is_sending_d1 && bit_number == gauge.unplug_at_d1_bit)
    gauge.is_plugged = gauge.unplug_at_d1_bit = 0;
  if (chip.is_sending_d1 && bit_number == gauge.stick_sda_at_d1_bit)
    gauge.is_sda_stuck = 1, gauge.stick_sda_at_d1_bit = 0;
  if (chip.is_sending_d1 && bit_number == gauge.stick_scl_at_d1_bit)
    gauge.is_scl_stuck = 1, gauge.stick_scl_at_d1_bit = 0;
}

static void on_scl_rise(int sda) {
  if (++chip.n_clocks <= 8) chip.byte = chip.byte << 1 | sda;
  else if (chip.mode == SENDING && sda) chip.mode = IDLE;
}

static void on_scl_fall(uint64_t now) {
  chip.pulls_sda = 0;
  if (chip.n_clocks == 9) {
    chip.n_clocks = 0;
    if (chip.mode == ADDRESSED) chip.mode = chip.byte & 1 ? SENDING : COMMANDED;
  }
  if (chip.mode == SENDING) {
    if (chip.n_clocks < 8) put_bit();
  } else if (chip.n_clocks == 8) {
    if (chip.mode == COMMANDED) obey(chip.byte, now);
    else if (chip.byte >> 1 != ADDRESS) chip.mode = IDLE;
    chip.pulls_sda = chip.mode != IDLE;
  }
}

/* From the lines as the master alone would leave them, to the lines as they are. */
static lines_t follow_master(lines_t master, uint64_t now) {
  if (master.scl != last_master.scl) {
    if (now - scl_moved_at < SHORTEST_HALF_CLOCK_CYCLES) gauge.n_violations++;
    scl_moved_at = now;
  }
  last_master = master;
  lines_t lines = {master.sda && !chip.pulls_sda && !gauge.is_sda_stuck,
                   master.scl && !gauge.is_scl_stuck};
  if (!gauge.is_plugged) {
    memset(&chip, 0, sizeof chip);
  } else if (lines.scl != last_lines.scl) {
    if (chip.mode != IDLE) lines.scl ? on_scl_rise(lines.sda) : on_scl_fall(now);
  } else if (lines.scl && lines.sda != last_lines.sda) { /* A stop or a start. */
    chip.mode = lines.sda ? IDLE : ADDRESSED;
    chip.n_clocks = 0;
  }
  return last_lines = lines;
}
