// An I2C master on A4 (SDA) and A5 (SCL) that never waits: each `step` moves at most one line.
// Wire waits for the bus, so a shorted cable would hold up the watchdog and the kill switch.
// A turn of the loop takes over 5 us, which keeps the clock under 100 kHz.

#pragma once

#include <Arduino.h>

class I2cMaster {
 public:
  enum Result : uint8_t { BUSY, DONE, NO_ANSWER, STUCK };

  uint32_t reply;  // Once DONE. The first byte read is the highest.

  // Sends one byte, then reads `reply_bytes` (0 to 4) in a second transfer.
  void ask(uint8_t address, uint8_t command, uint8_t reply_bytes) {
    address_ = address;
    command_ = command;
    reply_bytes_ = reply_bytes;
    reply = 0;
    begin_transfer(false);
  }

  // Call until it is no longer BUSY.
  Result step() {
    switch (phase_) {
      case START:
        if (!is_high(SCL_BIT)) return give_up();
        if (is_high(SDA_BIT)) return move(SDA_BIT, LOW, FIRST_FALL);
        // A part that was cut off in mid-byte lets go of SDA within nine clocks.
        return ++n_freeing_clocks_ > 9 ? give_up() : move(SCL_BIT, LOW, FREEING_RISE);
      case FREEING_RISE:
        return move(SCL_BIT, HIGH, START);
      case FIRST_FALL:
        return move(SCL_BIT, LOW, PUT_BIT);
      case PUT_BIT:
        return move(SDA_BIT, sent_ & bit_mask_, RISE);
      case RISE:
        return move(SCL_BIT, HIGH, TAKE_BIT);
      case TAKE_BIT:
        if (!is_high(SCL_BIT)) return give_up();
        if (is_high(SDA_BIT)) seen_ |= bit_mask_;
        bit_mask_ >>= 1;
        return move(SCL_BIT, LOW, bit_mask_ ? PUT_BIT : END_BYTE);
      case END_BYTE:
        return end_byte();
      case STOP_RISE:
        return move(SCL_BIT, HIGH, STOP);
      case STOP:
        return move(SDA_BIT, HIGH, END_TRANSFER);
      default:
        if (!is_answered_) return NO_ANSWER;
        if (is_reading_ || !reply_bytes_) return DONE;
        begin_transfer(true);
        return BUSY;
    }
  }

 private:
  enum Phase : uint8_t {
    START, FREEING_RISE, FIRST_FALL, PUT_BIT, RISE, TAKE_BIT, END_BYTE,
    STOP_RISE, STOP, END_TRANSFER
  };
  static const uint8_t SDA_BIT = _BV(PC4), SCL_BIT = _BV(PC5);

  Phase phase_;
  uint8_t address_, command_, reply_bytes_;
  uint8_t n_bytes_done_, n_freeing_clocks_;
  bool is_reading_, is_answered_;
  uint16_t sent_, seen_, bit_mask_;  // Nine bits: a byte, then its acknowledgement, which is low.

  static bool is_high(uint8_t line) { return PINC & line; }

  // A line is never driven high. The pull-ups make open pins read as an empty bus.
  Result move(uint8_t line, bool is_released, Phase next) {
    if (is_released) {
      DDRC &= ~line;
      PORTC |= line;
    } else {
      PORTC &= ~line;
      DDRC |= line;
    }
    phase_ = next;
    return BUSY;
  }

  Result give_up() {
    move(SDA_BIT | SCL_BIT, HIGH, START);
    return STUCK;
  }

  void begin_transfer(bool is_reading) {
    is_reading_ = is_reading;
    n_bytes_done_ = n_freeing_clocks_ = 0;
    begin_byte(address_ << 1 | is_reading, false);
    move(SDA_BIT | SCL_BIT, HIGH, START);
  }

  void begin_byte(uint8_t value, bool acknowledges) {
    sent_ = value << 1 | !acknowledges;
    seen_ = 0;
    bit_mask_ = 0x100;
    phase_ = PUT_BIT;
  }

  Result end_byte() {
    bool is_reply = is_reading_ && n_bytes_done_;
    uint16_t own_bits = is_reply ? 0x001 : 0x1FE;
    if ((seen_ ^ sent_) & own_bits) return give_up();
    if (is_reply) reply = reply << 8 | seen_ >> 1;
    is_answered_ = is_reply || !(seen_ & 1);
    uint8_t n_bytes_left = (is_reading_ ? reply_bytes_ : 1) - n_bytes_done_++;
    if (!is_answered_ || !n_bytes_left) return move(SDA_BIT, LOW, STOP_RISE);
    begin_byte(is_reading_ ? 0xFF : command_, is_reading_ && n_bytes_left > 1);
    return BUSY;
  }
};
