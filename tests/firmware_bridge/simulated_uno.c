/* An ATmega328P under simavr, stepped by cycles from Python (see simulated_uno.py). */
#include <stdlib.h>
#include <string.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

#include "simulated_ms5837.h"

enum { CHANNELS = 8, FIRST_PIN = 2, CYCLES_PER_BYTE = 16000000 / 11520, BUFFER = 1 << 16 };
enum { PINC = 0x26, DDRC = 0x27, PORTC = 0x28, SDA = 1 << 4, SCL = 1 << 5, WDR = 0x95A8 };

typedef void (*on_pulse_t)(int channel, uint64_t rose_at, uint64_t cycles);

static avr_t *avr;
static on_pulse_t on_pulse;
static uint64_t rose_at[CHANNELS], next_byte_at;
static uint8_t input[BUFFER], output[BUFFER];
static uint16_t n_fed, n_delivered, n_output;
static int uart_full;
static uint64_t turn_began_at;

uint64_t longest_turn_cycles; /* Of the sketch's loop, which begins with a WDR instruction. */

static avr_irq_t *pin(int number) {
  return avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(number < 8 ? 'D' : 'B'), number % 8);
}

static avr_irq_t *uart(int irq) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), irq); }

static void on_edge(avr_irq_t *irq, uint32_t level, void *number) {
  size_t channel = (size_t)number;
  if (level && !rose_at[channel]) rose_at[channel] = avr->cycle;
  if (!level && rose_at[channel]) {
    on_pulse(channel, rose_at[channel], avr->cycle - rose_at[channel]);
    rose_at[channel] = 0;
  }
}

static void on_byte(avr_irq_t *irq, uint32_t byte, void *unused) { output[n_output++] = byte; }

static void on_flow(avr_irq_t *irq, uint32_t value, void *full) { uart_full = full != NULL; }

int power_on(const char *elf_path, on_pulse_t callback) {
  elf_firmware_t firmware = {0};
  uint32_t uart_flags = 0; /* Neither print nor sleep. */
  if (elf_read_firmware(elf_path, &firmware)) return -1;
  avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = 16000000;
  avr->vcc = avr->avcc = avr->aref = 5000;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &uart_flags);
  on_pulse = callback;
  power_on_gauge();
  next_byte_at = n_fed = n_delivered = n_output = uart_full = 0;
  turn_began_at = longest_turn_cycles = 0;
  memset(rose_at, 0, sizeof rose_at);
  avr_irq_register_notify(uart(UART_IRQ_OUTPUT), on_byte, NULL);
  avr_irq_register_notify(uart(UART_IRQ_OUT_XON), on_flow, NULL);
  avr_irq_register_notify(uart(UART_IRQ_OUT_XOFF), on_flow, avr);
  for (size_t channel = 0; channel < CHANNELS; channel++)
    avr_irq_register_notify(pin(FIRST_PIN + channel), on_edge, (void *)channel);
  return 0;
}

/* Pins 8 to 13. Those in `mask` are driven from outside; the others follow their pull-ups. */
void drive_port_b(int mask, int levels) {
  avr_ioport_external_t external = {.name = 'B', .mask = mask, .value = levels};
  avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('B'), &external);
  for (int bit = 0; bit < 6; bit++)
    if (mask >> bit & 1) avr_raise_irq(pin(8 + bit), levels >> bit & 1);
}

void set_a0(int millivolts) {
  avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), millivolts);
}

void feed(const uint8_t *data, int size) {
  while (size--) input[n_fed++] = *data++;
}

/* A4 and A5, pulled up from outside. */
static void follow_i2c(void) {
  uint8_t *data = avr->data, driven = data[DDRC] & (SDA | SCL);
  if (driven & data[PORTC]) gauge.n_violations++;
  lines_t lines = follow_master((lines_t){!(driven & SDA), !(driven & SCL)}, avr->cycle);
  data[PINC] = (data[PINC] & ~(SDA | SCL)) | lines.sda * SDA | lines.scl * SCL;
}

static void time_turn(void) {
  if ((avr->flash[avr->pc] | avr->flash[avr->pc + 1] << 8) != WDR) return;
  if (turn_began_at && avr->cycle - turn_began_at > longest_turn_cycles)
    longest_turn_cycles = avr->cycle - turn_began_at;
  turn_began_at = avr->cycle;
}

/* Returns how many bytes the board sent, or -1 if it crashed. */
int run_until(uint64_t cycle, uint8_t *sent) {
  while (avr->cycle < cycle) {
    if (n_delivered != n_fed && avr->cycle >= next_byte_at && !uart_full) {
      avr_raise_irq(uart(UART_IRQ_INPUT), input[n_delivered++]);
      next_byte_at = avr->cycle + CYCLES_PER_BYTE;
    }
    follow_i2c();
    time_turn();
    if (avr_run(avr) != cpu_Running) return -1;
  }
  int size = n_output;
  memcpy(sent, output, size);
  n_output = 0;
  return size;
}
