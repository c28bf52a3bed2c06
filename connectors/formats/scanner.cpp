#include "connectors/formats/scanner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace weir {
namespace {

constexpr size_t kWordBytes = 64;
constexpr uint64_t kAllBits = ~uint64_t{0};

// A bit for each byte of a word.
struct Classes {
  uint64_t delimiters = 0;
  uint64_t breaks = 0;
  uint64_t quoting = 0;
  uint64_t non_ascii = 0;  // or NUL
};

struct PortableKernel {
  static Classes classify(const char* word, const Syntax& syntax) {
    Classes classes;
    for (size_t i = 0; i < kWordBytes; ++i) {
      const char c = word[i];
      classes.delimiters |= uint64_t{c == syntax.delimiter} << i;
      classes.breaks |= uint64_t{c == '\n' || c == '\r'} << i;
      classes.quoting |= uint64_t{c == syntax.quote || c == syntax.escape} << i;
      classes.non_ascii |= uint64_t{static_cast<signed char>(c) <= 0} << i;
    }
    return classes;
  }

  // Writes base + i for each set bit i, and perhaps rubbish after them: a fixed count predicts well.
  static void list_bits(uint64_t bits, uint32_t base, uint32_t* out) {
    constexpr uint64_t kLastBit = uint64_t{1} << 63;  // spares the compiler a branch for zero
    do {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i, bits &= bits - 1) *out++ = base + std::countr_zero(bits | kLastBit);
    } while (bits != 0);
  }
};

#ifdef __x86_64__
struct Avx2Kernel : PortableKernel {
  [[WEIR_AVX2]] static uint64_t bits_of(__m256i matches) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(matches));
  }
  [[WEIR_AVX2]] static __m256i equal(__m256i bytes, char c) {
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c));
  }

  [[WEIR_AVX2]] static Classes classify(const char* word, const Syntax& syntax) {
    Classes classes;
#pragma GCC unroll 2
    for (size_t half = 0; half < kWordBytes; half += sizeof(__m256i)) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(word + half));
      classes.delimiters |= bits_of(equal(bytes, syntax.delimiter)) << half;
      classes.breaks |= bits_of(equal(bytes, '\n') | equal(bytes, '\r')) << half;
      classes.quoting |= bits_of(equal(bytes, syntax.quote) | equal(bytes, syntax.escape)) << half;
      classes.non_ascii |= bits_of(_mm256_cmpgt_epi8(_mm256_set1_epi8(1), bytes)) << half;
    }
    return classes;
  }
};

struct Avx512Kernel {
  [[WEIR_AVX512]] static uint64_t equal(__m512i bytes, char c) {
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(c));
  }

  [[WEIR_AVX512]] static Classes classify(const char* word, const Syntax& syntax) {
    const __m512i bytes = _mm512_loadu_si512(word);
    return {.delimiters = equal(bytes, syntax.delimiter),
            .breaks = equal(bytes, '\n') | equal(bytes, '\r'),
            .quoting = equal(bytes, syntax.quote) | equal(bytes, syntax.escape),
            .non_ascii = _mm512_cmplt_epi8_mask(bytes, _mm512_set1_epi8(1))};
  }

  [[WEIR_AVX512]] static void list_bits(uint64_t bits, uint32_t base, uint32_t* out) {
    static constexpr auto kOffsets = [] {
      std::array<char, kWordBytes> offsets{};
      std::iota(offsets.begin(), offsets.end(), 0);
      return offsets;
    }();
    constexpr int kLanes = 16;
    if (std::popcount(bits) > kLanes) return PortableKernel::list_bits(bits, base, out);
    const __m512i offsets = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(kOffsets.data()));
    const __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(offsets));
    _mm512_storeu_si512(out, _mm512_add_epi32(widened, _mm512_set1_epi32(static_cast<int>(base))));
  }
};
#endif

}  // namespace

Scanner::Scanner(Syntax syntax, InstructionSet instructions) : syntax_(syntax), instructions_(instructions) {}

template <class Kernel>
void Scanner::scan_words(std::string_view text) {
  // Locals stay in registers, where members would be loaded again after each store.
  const Syntax syntax = syntax_;
  uint32_t* const field_ends = field_ends_.data();
  uint32_t* const line_ends = line_ends_.data();
  size_t fields = field_count_;
  size_t lines = line_count_;
  // Before this offset, a word with no unusual byte is whole and has nothing hidden.
  size_t plain_until = 0;
  for (size_t word = scanned_; word < text.size(); word += kWordBytes) {
    const Classes classes = Kernel::classify(text.data() + word, syntax);
    uint64_t visible = kAllBits;
    if ((classes.quoting | classes.non_ascii) != 0 || word + kWordBytes > plain_until) [[unlikely]] {
      const size_t end = std::min(word + kWordBytes, text.size());
      visible >>= word + kWordBytes - end;
      if ((classes.non_ascii & visible) != 0) non_ascii_until_ = end;
      const uint64_t hidden = hidden_bytes(text.data(), word, classes.quoting & visible) & visible;
      if ((classes.breaks & hidden) != 0) hidden_breaks_until_ = end;
      visible &= ~hidden;
      plain_until = in_quotes_ || escaped_ == end ? 0 : text.size();
    }
    const uint64_t ends = (classes.delimiters | classes.breaks) & visible;
    Kernel::list_bits(ends, word, field_ends + fields);
    // The first turn writes blindly, since whether a word has a line break cannot be predicted.
    uint64_t breaks = classes.breaks & visible;
    do {
      line_ends[lines] = fields + std::popcount(ends & (breaks - 1) & ~breaks);
      lines += static_cast<size_t>(breaks != 0);
      breaks &= breaks - 1;
    } while (breaks != 0);
    fields += std::popcount(ends);
  }
  field_count_ = fields;
  line_count_ = lines;
  scanned_ = text.size();
}

#ifdef __x86_64__
[[WEIR_AVX2, gnu::flatten]] void Scanner::scan_avx2(std::string_view text) { scan_words<Avx2Kernel>(text); }

[[WEIR_AVX512, gnu::flatten]] void Scanner::scan_avx512(std::string_view text) {
  scan_words<Avx512Kernel>(text);
}
#endif

void Scanner::scan(std::string_view text) {
  // The lists need room for a separator in every byte, so they grow a slice at a time.
  constexpr size_t kSliceBytes = 64 * kWordBytes;
  constexpr size_t kRoom = kSliceBytes + kWordBytes;
  while (scanned_ < text.size()) {
    field_ends_.resize(std::max(field_ends_.size(), field_count_ + kRoom));
    line_ends_.resize(std::max(line_ends_.size(), line_count_ + kRoom));
    const std::string_view slice = text.substr(0, scanned_ + kSliceBytes);
    switch (instructions_) {
#ifdef __x86_64__
      case InstructionSet::Avx2: scan_avx2(slice); break;
      case InstructionSet::Avx512: scan_avx512(slice); break;
#endif
      default: scan_words<PortableKernel>(slice);
    }
  }
}

// Follows the quotes and escapes of one word, and returns the bytes that they hide.
uint64_t Scanner::hidden_bytes(const char* text, size_t word, uint64_t quoting) {
  uint64_t quoted = in_quotes_ ? kAllBits : 0;
  uint64_t escaped = word > 0 && escaped_ == word ? 1 : 0;
  for (; quoting != 0; quoting &= quoting - 1) {
    const int bit = std::countr_zero(quoting);
    const size_t at = word + bit;
    if (text[at] == '\0' || (escaped >> bit & 1) != 0) continue;
    quoting_until_ = at + 1;
    if (text[at] != syntax_.quote) {
      if (!in_quotes_ && syntax_.quote != '\0') continue;
      escaped_ = at + 1;
      escaped |= uint64_t{2} << bit;
    } else if (in_quotes_ || opens_quotes(text, at)) {
      quoted ^= kAllBits << bit;
      in_quotes_ = !in_quotes_;
      if (in_quotes_) continue;
      after_quotes_ = at + 1;
      const bool doubled = text[at + 1] == syntax_.quote && syntax_.escape == syntax_.quote;
      if (!ends_field(text[at + 1]) && !doubled) text_after_quote_until_ = at + 1;
    }
  }
  return quoted | escaped;
}

bool Scanner::opens_quotes(const char* text, size_t at) const {
  // A doubled quote closes the quotes and opens them again.
  if (syntax_.quotes_open_anywhere || at == after_quotes_) return true;
  while (at > 0 && text[at - 1] == ' ' && syntax_.delimiter != ' ') --at;
  return at == 0 || ends_field(text[at - 1]);
}

size_t Scanner::drop_lines() {
  if (line_count_ == 0) return 0;
  const size_t last = line_ends_[line_count_ - 1];
  const size_t bytes = size_t{field_ends_[last]} + 1;
  field_count_ -= last;
  for (size_t i = 1; i < field_count_; ++i) field_ends_[i] = field_ends_[last + i] - bytes;
  line_count_ = 0;
  for (size_t* offset : {&scanned_, &escaped_, &after_quotes_, &quoting_until_, &text_after_quote_until_,
                         &hidden_breaks_until_, &non_ascii_until_}) {
    *offset -= std::min(*offset, bytes);
  }
  return bytes;
}

}  // namespace weir
