#include "executor/aggregates/exact_sum.h"

#include <array>
#include <bit>

#include "executor/state/state_table.h"

namespace weir {
namespace {

constexpr int kWordBits = 64;
// 128 bits at any offset touch three words. A fourth takes the carries of up to 2^63 additions.
constexpr int kWordsPerTerm = 4;

// |value| = mantissa * 2^exponent
struct Unpacked {
  explicit Unpacked(double value) {
    constexpr int kFractionBits = 52;
    constexpr uint64_t kImplicitBit = uint64_t{1} << kFractionBits;
    const auto bits = std::bit_cast<uint64_t>(value);
    const auto biased = static_cast<int>(bits >> kFractionBits & 0x7ff);
    mantissa = (bits & (kImplicitBit - 1)) | (biased == 0 ? 0 : kImplicitBit);
    exponent = std::max(biased, 1) - 1023 - kFractionBits;
  }

  uint64_t mantissa;
  int exponent;
};

}  // namespace

// A view of the absolute value, whose words outside [first, end) are zero. Indexes are as for first_.
class ExactSum::Magnitude {
 public:
  explicit Magnitude(const ExactSum& sum) : first(sum.first_), end(sum.end()), sum_(sum) {
    negative = first < end && static_cast<int64_t>(stored(end - 1)) < 0;
    while (first < end && stored(first) == 0) ++first;
    while (first < end && (*this)[end - 1] == 0) --end;
  }

  // Negating flips every bit above the lowest one that is set.
  uint64_t operator[](int index) const {
    if (!negative) return stored(index);
    return index == first ? -stored(index) : ~stored(index);
  }

  int first;
  int end;
  bool negative;

 private:
  uint64_t stored(int index) const { return sum_.words_[index - sum_.first_]; }

  const ExactSum& sum_;
};

[[gnu::flatten]] void ExactSum::add(double value, int sign) {
  const Unpacked x(value);
  add_bits(x.mantissa, x.exponent, (value < 0) != (sign < 0));
}

void ExactSum::add_product(double a, double b, int sign) {
  const Unpacked x(a);
  const Unpacked y(b);
  add_bits(UInt128{x.mantissa} * y.mantissa, x.exponent + y.exponent, ((a < 0) != (b < 0)) != (sign < 0));
}

void ExactSum::merge(const ExactSum& other) {
  const Magnitude terms(other);
  for (int i = terms.first; i < terms.end; ++i) add_bits(terms[i], i * kWordBits, terms.negative);
}

void ExactSum::add_bits(UInt128 bits, int exponent, bool negative) {
  if (bits == 0) return;
  const int first = exponent >> 6;
  const int shift = exponent & (kWordBits - 1);
  if (first < first_ || first + kWordsPerTerm > end()) cover(first, first + kWordsPerTerm);

  // Subtraction adds the complement and 1, which spares a branch that mixed signs make unpredictable.
  const uint64_t flip = -static_cast<uint64_t>(negative);
  uint64_t carry = flip & 1;
  uint64_t* word = words_.data() + (first - first_);
  const auto add_word = [&](uint64_t term) {
    const UInt128 total = UInt128{*word} + (term ^ flip) + carry;
    *word++ = static_cast<uint64_t>(total);
    carry = static_cast<uint64_t>(total >> kWordBits);
  };
  const UInt128 upper = bits >> (kWordBits - shift);
  add_word(static_cast<uint64_t>(bits) << shift);
  add_word(static_cast<uint64_t>(upper));
  add_word(static_cast<uint64_t>(upper >> kWordBits));
  // Adding 0 with no carry, or all ones with a carry, changes nothing further up.
  for (const uint64_t* last = words_.data() + words_.size(); word != last && carry + flip != 0;) add_word(0);
}

[[gnu::noinline]] void ExactSum::cover(int first, int new_end) {
  if (words_.empty()) first_ = first;
  const bool negative = !words_.empty() && static_cast<int64_t>(words_.back()) < 0;
  if (new_end > end()) words_.resize(new_end - first_, negative ? ~uint64_t{0} : 0);
  if (first < first_) {
    words_.insert(words_.begin(), first_ - first, 0);
    first_ = first;
  }
}

ScaledDouble ExactSum::rounded() const {
  const Magnitude magnitude(*this);
  if (magnitude.first == magnitude.end) return {0, 0};
  const int top = magnitude.end - 1;
  const int zeros = std::countl_zero(magnitude[top]);
  const uint64_t second = top > magnitude.first ? magnitude[top - 1] : 0;
  const UInt128 leading = (UInt128{magnitude[top]} << kWordBits | second) << zeros;
  // Of the bits below the leading 63, rounding needs to know only whether any is set.
  const bool inexact = leading << 63 != 0 || top - 1 > magnitude.first;
  const auto significand = static_cast<int64_t>(leading >> 65) | static_cast<int64_t>(inexact);
  return {static_cast<double>(magnitude.negative ? -significand : significand), top * kWordBits - zeros + 1};
}

ScaledDouble ExactSum::spread(int64_t count, const ExactSum& xs, const ExactSum& ys,
                              const ExactSum& products) {
  const Magnitude x(xs);
  const Magnitude y(ys);
  const Magnitude p(products);
  std::array<uint64_t, 128> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), sizeof stack);
  ExactSum result(memory);
  result.cover(std::min(p.first, x.first + y.first), std::max(p.end, x.end + y.end) + kWordsPerTerm);
  for (int i = p.first; i < p.end; ++i) {
    result.add_bits(UInt128{p[i]} * static_cast<uint64_t>(count), i * kWordBits, p.negative);
  }
  for (int i = x.first; i < x.end; ++i) {
    for (int j = y.first; j < y.end; ++j) {
      result.add_bits(UInt128{x[i]} * y[j], (i + j) * kWordBits, x.negative == y.negative);
    }
  }
  return result.rounded();
}

void ExactSum::save(RowBuilder& out) const {
  out.add(first_ * kWordBits,
          std::string_view(reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(uint64_t)));
}

void ExactSum::restore(RowReader& in) {
  const int exponent = in.next<int>();
  const auto bytes = in.next<std::string_view>();
  require_sound(exponent % kWordBits == 0 && bytes.size() % sizeof(uint64_t) == 0);
  ExactSum saved(*words_.get_allocator().resource());
  saved.first_ = exponent / kWordBits;
  saved.words_.resize(bytes.size() / sizeof(uint64_t));
  bytes.copy(reinterpret_cast<char*>(saved.words_.data()), bytes.size());
  if (words_.empty()) {
    *this = std::move(saved);
  } else {
    merge(saved);
  }
}

}  // namespace weir
