// pilotfish reference board: eight ESC outputs on an Arduino Uno or Nano, stopped by default.
// docs/arduino.md gives the wiring and the protocol. No library is needed.

#include <avr/wdt.h>

#include "depth_gauge.h"

const uint8_t FIRST_ESC_PIN = 2;  // Channel n is on pin 2 + n.
const uint8_t LEAK_PIN = 11;
const uint8_t LEAK_LEVEL = LOW;  // HIGH for a sensor that drives its output high when wet.
const uint8_t KILL_PIN = 12;     // Joined to ground to run, so that a broken wire stops.
const uint8_t BATTERY_PIN = A0;
const uint32_t BATTERY_FULL_SCALE_MV = 55000;  // 5 V behind a divider of 10 k and 1 k.
const uint32_t BAUD = 115200;

const uint8_t PROTOCOL_VERSION = 2;
const uint8_t STOP = 1, DRIVE = 2, STATUS = 3, BEGIN = 4;
const uint8_t RESTARTED = 1, WATCHDOG = 2, KILLED = 4, LEAK = 8;
const uint8_t N_CHANNELS = 8;
const uint16_t MIN_US = 1000, NEUTRAL_US = 1500, MAX_US = 2000;
const uint16_t WATCHDOG_MS = 250;
const uint8_t HEADER_BYTES = 4, CRC_BYTES = 4, MAX_FRAME_BYTES = 64;

const uint16_t SLOT_US = 2500;  // The channels take turns, so each has 50 pulses a second.
const uint8_t TICKS_PER_US = F_CPU / 8000000;

volatile uint16_t pulses_us[N_CHANNELS];
volatile uint8_t pulsing_channel;

uint8_t locks = RESTARTED;  // While any is set the outputs are neutral.
uint16_t last_sequence;
uint32_t obeyed_ms;
uint8_t frame[MAX_FRAME_BYTES];
uint8_t frame_bytes;
DepthGauge gauge;

// Pulses

ISR(TIMER1_COMPA_vect) {
  pulsing_channel = (pulsing_channel + 1) % N_CHANNELS;
  digitalWrite(FIRST_ESC_PIN + pulsing_channel, HIGH);
  // Counted from the edge itself, however late this interrupt was served.
  OCR1B = TCNT1 + (pulses_us[pulsing_channel] - 7) * TICKS_PER_US;  // Ending it takes 7 us.
}

ISR(TIMER1_COMPB_vect) { digitalWrite(FIRST_ESC_PIN + pulsing_channel, LOW); }

void set_pulse(uint8_t channel, uint16_t pulse_us) {
  noInterrupts();
  pulses_us[channel] = pulse_us;
  interrupts();
}

void go_neutral() {
  for (uint8_t channel = 0; channel < N_CHANNELS; channel++) set_pulse(channel, NEUTRAL_US);
}

bool is_driving() {
  for (uint8_t channel = 0; channel < N_CHANNELS; channel++)
    if (pulses_us[channel] != NEUTRAL_US) return true;
  return false;
}

void start_pulses() {
  go_neutral();
  for (uint8_t channel = 0; channel < N_CHANNELS; channel++)
    pinMode(FIRST_ESC_PIN + channel, OUTPUT);
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS11);  // Count to OCR1A, at an eighth of the clock.
  OCR1A = SLOT_US * TICKS_PER_US - 1;
  OCR1B = NEUTRAL_US * TICKS_PER_US;
  TCNT1 = 0;
  TIFR1 = _BV(OCF1A) | _BV(OCF1B);
  TIMSK1 = _BV(OCIE1A) | _BV(OCIE1B);
}

// Frames: COBS between zero bytes, closed by a CRC-32. Numbers are little-endian, as the AVR is.

uint32_t crc32(const uint8_t *data, uint8_t size) {
  uint32_t crc = 0xFFFFFFFF;
  while (size--) {
    crc ^= *data++;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xEDB88320 : crc >> 1;
  }
  return ~crc;
}

// `payload` must have room for the CRC.
void send_frame(uint8_t *payload, uint8_t size) {
  uint32_t crc = crc32(payload, size);
  memcpy(payload + size, &crc, CRC_BYTES);
  size += CRC_BYTES;
  Serial.write((uint8_t)0);
  for (uint8_t start = 0, end = 0; start <= size; start = ++end) {
    while (end < size && payload[end]) end++;
    Serial.write((uint8_t)(end - start + 1));
    Serial.write(payload + start, end - start);
  }
  Serial.write((uint8_t)0);
}

// Decodes `frame` in place. Returns the payload's size, or 0 if it is damaged.
uint8_t decode_frame() {
  uint8_t size = 0;
  for (uint8_t at = 0; at < frame_bytes;) {
    uint8_t run = frame[at++] - 1;
    if (run > frame_bytes - at) return 0;
    while (run--) frame[size++] = frame[at++];
    if (at < frame_bytes) frame[size++] = 0;
  }
  if (size < HEADER_BYTES + CRC_BYTES) return 0;
  size -= CRC_BYTES;
  uint32_t crc = crc32(frame, size);
  return memcmp(frame + size, &crc, CRC_BYTES) ? 0 : size;
}

// Protocol

void send_status(uint16_t sequence) {
  struct __attribute__((packed)) {
    uint8_t version, kind;
    uint16_t sequence;
    uint8_t flags;
    uint16_t battery_mv;
    uint32_t uptime_ms;
    uint16_t pulses_us[N_CHANNELS];
    GaugeReading gauge;
    uint32_t crc;
  } status = {PROTOCOL_VERSION, STATUS, sequence, locks, 0, millis(), {}, gauge.reading(), 0};
  if (digitalRead(LEAK_PIN) == LEAK_LEVEL) status.flags |= LEAK;
  status.battery_mv = analogRead(BATTERY_PIN) * BATTERY_FULL_SCALE_MV / 1023;
  for (uint8_t channel = 0; channel < N_CHANNELS; channel++)
    status.pulses_us[channel] = pulses_us[channel];
  send_frame((uint8_t *)&status, sizeof status - CRC_BYTES);
}

void supervise() {
  if (digitalRead(KILL_PIN) == HIGH) locks |= KILLED;
  if (!locks && millis() - obeyed_ms >= WATCHDOG_MS && is_driving()) locks = WATCHDOG;
  if (locks) go_neutral();
}

// False if the frame is not a valid DRIVE: then it does not feed the watchdog.
bool drive(uint16_t sequence, uint8_t body_bytes) {
  uint16_t wanted_us[N_CHANNELS];
  if (body_bytes != sizeof wanted_us) return false;
  memcpy(wanted_us, frame + HEADER_BYTES, sizeof wanted_us);
  for (uint16_t pulse_us : wanted_us)
    if (pulse_us && (pulse_us < MIN_US || pulse_us > MAX_US)) return false;
  if (locks) return true;
  if ((int16_t)(sequence - last_sequence) <= 0) return false;
  for (uint8_t channel = 0; channel < N_CHANNELS; channel++)
    if (wanted_us[channel]) set_pulse(channel, wanted_us[channel]);
  return true;
}

void handle_frame() {
  uint8_t size = decode_frame();
  if (!size) return;
  uint16_t sequence = word(frame[3], frame[2]);
  // Any host may stop it. The rest of another version is only answered, so that it can be named.
  if (frame[0] == PROTOCOL_VERSION || (frame[1] == STOP && size == HEADER_BYTES)) {
    if ((frame[1] == STOP || frame[1] == BEGIN) && size == HEADER_BYTES) {
      go_neutral();
      locks &= frame[1] == STOP ? KILLED : 0;  // A reconnect must not undo a person's kill.
      supervise();
    } else if (frame[1] != DRIVE || !drive(sequence, size - HEADER_BYTES)) {
      return;
    }
    last_sequence = sequence;
    obeyed_ms = millis();
  }
  send_status(sequence);
}

void setup() {
  MCUSR = 0;
  wdt_enable(WDTO_120MS);  // Should this program hang, the chip restarts, at neutral.
  pinMode(KILL_PIN, INPUT_PULLUP);
  pinMode(LEAK_PIN, INPUT_PULLUP);
  start_pulses();
  Serial.begin(BAUD);
  gauge.begin();
}

// One byte and one step of the gauge a turn, so that neither can keep the supervision waiting.
void loop() {
  wdt_reset();
  supervise();
  gauge.step();
  int received = Serial.read();
  if (received == 0) {
    handle_frame();
    frame_bytes = 0;
  } else if (received > 0 && frame_bytes < MAX_FRAME_BYTES) {
    frame[frame_bytes++] = received;
  }
}
