// A Bar30 (MS5837-30BA), read a little at each `step`. Any failure starts it again from its reset.
// C1 to C6, D1 and D2 are the data sheet's names.

#pragma once

#include "i2c.h"

enum GaugeState : uint8_t {
  GAUGE_GOOD, GAUGE_STARTING, GAUGE_ABSENT, GAUGE_STUCK,
  GAUGE_BAD_PROM, GAUGE_IMPLAUSIBLE, GAUGE_STALE
};

struct __attribute__((packed)) GaugeReading {
  GaugeState state;
  int32_t pressure_pa;  // Absolute. This and the temperature are 0 unless the state is good.
  int16_t temperature_centi_c;
};

class DepthGauge {
 public:
  void begin() {
    reading_ = {GAUGE_STARTING, 0, 0};
    ask(RESETTING, RESET);
  }

  GaugeReading reading() const {
    bool is_stale = reading_.state == GAUGE_GOOD && millis() - read_at_ms_ > STALE_MS;
    return is_stale ? GaugeReading{GAUGE_STALE, 0, 0} : reading_;
  }

  void step() {
    if (pause_ms_ && millis() - paused_at_ms_ < pause_ms_) return;
    pause_ms_ = 0;
    switch (bus_.step()) {
      case I2cMaster::BUSY: return;
      case I2cMaster::DONE: return take_reply();
      case I2cMaster::NO_ANSWER: return restart(GAUGE_ABSENT);
      case I2cMaster::STUCK: return restart(GAUGE_STUCK);
    }
  }

 private:
  enum Stage : uint8_t {
    RESETTING, READING_PROM, STARTING_D2, READING_D2, STARTING_D1, READING_D1
  };
  static const uint8_t ADDRESS = 0x76, RESET = 0x1E, READ_PROM = 0xA0, READ_ADC = 0x00;
  static const uint8_t CONVERT_D1 = 0x48, CONVERT_D2 = 0x58;  // Oversampled 4096 times.
  static const uint8_t CONVERSION_MS = 12;  // It takes 9.04 ms, and millis() can jump by 2.
  static const uint8_t RESET_MS = 12, RETRY_MS = 20, STALE_MS = 100;
  static const uint8_t N_PROM_WORDS = 7;
  static const uint32_t ADC_FULL_SCALE = 0xFFFFFF;
  static const int32_t MIN_PA = 30000, MAX_PA = 3000000;  // Thinner air than any lake's; 30 bar.
  static const int16_t MIN_CENTI_C = -2000, MAX_CENTI_C = 8500;
  static const int32_t MAX_JUMP_PA = 5000;  // Half a metre of water, from one reading to the next.

  I2cMaster bus_;
  Stage stage_;
  uint8_t pause_ms_, n_prom_words_;
  uint16_t prom_[N_PROM_WORDS];
  uint32_t d1_, d2_, paused_at_ms_;
  uint32_t d1_at_ms_, read_at_ms_;  // When D1's conversion began, and that of `reading_`.
  bool has_conversions_;
  int32_t previous_pa_;  // 0 for none since the reset.
  GaugeReading reading_;

  void ask(Stage stage, uint8_t command, uint8_t reply_bytes = 0, uint8_t after_ms = 0) {
    stage_ = stage;
    bus_.ask(ADDRESS, command, reply_bytes);
    pause_ms_ = after_ms;
    paused_at_ms_ = millis();
  }

  void restart(GaugeState why) {
    reading_ = {why, 0, 0};
    ask(RESETTING, RESET, 0, RETRY_MS);
  }

  void take_reply() {
    switch (stage_) {
      case RESETTING:
        n_prom_words_ = 0;
        previous_pa_ = 0;
        has_conversions_ = false;
        return ask(READING_PROM, READ_PROM, 2, RESET_MS);
      case READING_PROM:
        prom_[n_prom_words_++] = bus_.reply;
        if (n_prom_words_ < N_PROM_WORDS)
          return ask(READING_PROM, READ_PROM + 2 * n_prom_words_, 2);
        if (prom_crc() != prom_[0] >> 12) return restart(GAUGE_BAD_PROM);
        return ask(STARTING_D2, CONVERT_D2);
      case STARTING_D2:
        // Only this answer shows that the gauge was there to D1's last bit: an empty bus reads 1s.
        if (has_conversions_ && !take_conversions()) return restart(GAUGE_IMPLAUSIBLE);
        return ask(READING_D2, READ_ADC, 3, CONVERSION_MS);
      case READING_D2:
        d2_ = bus_.reply;
        return ask(STARTING_D1, CONVERT_D1);
      case STARTING_D1:
        d1_at_ms_ = millis();
        return ask(READING_D1, READ_ADC, 3, CONVERSION_MS);
      case READING_D1:
        d1_ = bus_.reply;
        has_conversions_ = true;
        return ask(STARTING_D2, CONVERT_D2);
    }
  }

  // The PROM, with zeros in its CRC's place and 12 more behind it, modulo x^4 + x + 1.
  uint8_t prom_crc() const {
    uint8_t remainder = 0;
    for (uint8_t index = 0; index <= N_PROM_WORDS; index++) {
      bool is_padding = index == N_PROM_WORDS;
      uint16_t bits = is_padding ? 0 : index ? prom_[index] : prom_[0] & 0x0FFF;
      for (uint8_t n_left = is_padding ? 12 : 16; n_left; n_left--, bits <<= 1) {
        remainder = remainder << 1 | bits >> 15;
        if (remainder & 0x10) remainder ^= 0x13;
      }
    }
    return remainder;
  }

  // False if no sound gauge gives such numbers. One that lost power since its command gives 0.
  bool take_conversions() {
    if (!d1_ || !d2_ || d1_ == ADC_FULL_SCALE || d2_ == ADC_FULL_SCALE) return false;
    int32_t pressure_pa, centi_c;
    compensate(pressure_pa, centi_c);
    if (pressure_pa < MIN_PA || pressure_pa > MAX_PA) return false;
    if (centi_c < MIN_CENTI_C || centi_c > MAX_CENTI_C) return false;
    // A conversion has no checksum, so each reading must be borne out by the one before.
    if (labs(pressure_pa - previous_pa_) <= MAX_JUMP_PA) {
      reading_ = {GAUGE_GOOD, pressure_pa, (int16_t)centi_c};
      read_at_ms_ = d1_at_ms_;
    } else if (previous_pa_) {
      reading_ = {GAUGE_IMPLAUSIBLE, 0, 0};
    }
    previous_pa_ = pressure_pa;
    return true;
  }

  void compensate(int32_t &pressure_pa, int32_t &centi_c) const {
    const uint16_t *c = prom_;
    int64_t dt = (int32_t)d2_ - ((int32_t)c[5] << 8);
    int64_t offset = ((int64_t)c[2] << 16) + (c[4] * dt >> 7);
    int64_t sensitivity = ((int64_t)c[1] << 15) + (c[3] * dt >> 8);
    int64_t above_20_c = c[6] * dt >> 23, above_minus_15_c = above_20_c + 3500;
    int64_t squared = above_20_c * above_20_c;
    centi_c = 2000 + above_20_c;
    // The second order.
    if (above_20_c >= 0) {
      centi_c -= 2 * dt * dt >> 37;
      offset -= squared >> 4;
    } else {
      centi_c -= 3 * dt * dt >> 33;
      offset -= 3 * squared >> 1;
      sensitivity -= 5 * squared >> 3;
    }
    if (above_minus_15_c < 0) {
      offset -= 7 * above_minus_15_c * above_minus_15_c;
      sensitivity -= 4 * above_minus_15_c * above_minus_15_c;
    }
    pressure_pa = 10 * (int32_t)(((d1_ * sensitivity >> 21) - offset) >> 13);
  }
};
