#include "connectors/formats/vector_values.h"

#include <algorithm>
#include <array>

#include "connectors/formats/fast_values.h"

// A run of fields is first fetched into arrays, a word from each. The arithmetic on those has no branch.
namespace weir {
namespace {

constexpr size_t kRunRows = 128;
using Words = std::array<uint64_t, kRunRows>;

// `read_run(run, values)` returns 0 if it has read all.
template <class ReadRun>
bool read_in_runs(const GridColumn& fields, int64_t* values, InstructionSet instructions,
                  const ReadRun& read_run) {
  return vectorised(instructions, [&] {
    uint64_t faults = 0;
    for (size_t first = 0; first < fields.size(); first += kRunRows) {
      GridColumn run = fields;
      run.grid.ends += first * run.grid.width;
      run.grid.rows = std::min(kRunRows, fields.size() - first);
      faults |= read_run(run, values + first);
    }
    return faults == 0;
  });
}

}  // namespace

bool read_short_integers(const GridColumn& fields, int64_t* values, InstructionSet instructions) {
  return read_in_runs(fields, values, instructions, [](const GridColumn run, int64_t* out) {
    Words words;
    Words sizes;
    for (size_t row = 0; row < run.size(); ++row) {
      words[row] = load_word(run.raw(row).data());
      sizes[row] = run.raw(row).size();
    }
    uint64_t all_faults = 0;
    for (size_t row = 0; row < run.size(); ++row) {
      const uint64_t digits = (words[row] ^ kZeroCharacters) << (64 - 8 * sizes[row]) % 64;
      const uint64_t faults = non_digits(digits) | (sizes[row] - 1) / 8;
      const auto value = static_cast<int64_t>(value_of_digits(digits));
      out[row] = faults == 0 ? value : kUnread;
      all_faults |= faults;
    }
    return all_faults;
  });
}

bool read_close_timestamps(const GridColumn& fields, int64_t* values, InstructionSet instructions) {
  constexpr size_t kMinuteBytes = TimestampReader::kMinuteBytes;
  constexpr size_t kSecondBytes = TimestampReader::kSecondBytes;
  return read_in_runs(fields, values, instructions, [](const GridColumn run, int64_t* out) {
    TimestampReader first(nullptr, false);
    first(run.raw(0), out[0]);
    const int64_t minute = first.minute();
    const auto [date, time] = first.minute_text();

    Words differences;
    Words seconds;    // ":59." and more
    Words fractions;  // two bytes, and then six decimals
    Words sizes;
    for (size_t row = 0; row < run.size(); ++row) {
      const char* text = run.raw(row).data();
      differences[row] = (load_word(text) ^ date) | (load_word(text + 8) ^ time);
      seconds[row] = load_word(text + kMinuteBytes);
      fractions[row] = load_word(text + kSecondBytes - 1);
      sizes[row] = run.raw(row).size();
    }
    uint64_t all_faults = 0;
    for (size_t row = 0; row < run.size(); ++row) {
      // Seconds and decimals, padded with zeros, are eight digits that count microseconds.
      const uint64_t rest = sizes[row] - kSecondBytes;  // the point and the decimals
      const uint64_t count = rest == 0 ? 2 : rest + 1;
      const uint64_t characters = (fractions[row] >> 16 << 16) | (seconds[row] >> 8 & 0xFFFF);
      const uint64_t unused_bits = (64 - 8 * count) % 64;
      const uint64_t digits = (characters ^ kZeroCharacters) << unused_bits >> unused_bits;
      const auto micros = static_cast<int64_t>(value_of_digits(digits));
      const uint64_t wrong_marks =
          (seconds[row] ^ (uint64_t{'.'} << 24 | ':')) & (rest == 0 ? 0xFF : 0xFF0000FF);
      const uint64_t faults = differences[row] | wrong_marks | non_digits(digits) | rest / 8 |
                              uint64_t{rest == 1} | uint64_t{micros >= kMicrosPerMinute};
      out[row] = faults == 0 ? minute + micros : kUnread;
      all_faults |= faults;
    }
    return all_faults;
  });
}

}  // namespace weir
