#include "connectors/generators/nexmark_events.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "common/random/random_sequence.h"
#include "common/time/datetime.h"
#include "connectors/generators/column_generator.h"

namespace weir::nexmark {
namespace {

constexpr int64_t kRound = 50;
constexpr int64_t kAuctionsPerRound = 3;
constexpr int64_t kFirstId = 1000;
constexpr int64_t kFirstCategory = 10;
constexpr int64_t kCategories = 5;
// Only the newest people and auctions take part, so that a query's working set stays steady.
constexpr int64_t kActivePeople = 1000;
constexpr int64_t kActiveAuctions = 100;
// A hot person or auction gives way to another after this many new ones.
constexpr int64_t kHotSpell = 100;
constexpr int64_t kNumberedChannels = 10'000;
constexpr int64_t kMicrosPerMilli = 1000;

using WordList = std::span<const std::string_view>;
constexpr std::string_view kFirstNames[] = {"Ada", "Boris", "Chen", "Dana", "Emil", "Farah", "Gus", "Hana"};
constexpr std::string_view kLastNames[] = {"Abbott", "Brandt", "Costa", "Diaz", "Evans", "Fujita"};
constexpr std::string_view kCities[] = {"Phoenix", "Fresno", "Boise", "Portland", "Seattle", "Casper"};
constexpr std::string_view kStatesOfCities[] = {"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::string_view kNamedChannels[] = {"Web", "Mobile", "Partner", "Email"};

// Puts a short text together without allocating.
class Spelling {
 public:
  Spelling& add(std::string_view text) {
    size_ += text.copy(&bytes_[size_], text.size());
    return *this;
  }
  Spelling& add_hex(uint64_t bits, size_t digits) {
    for (; digits > 0; --digits, bits >>= 4) bytes_[size_++] = "0123456789abcdef"[bits & 15];
    return *this;
  }
  Spelling& add_number(uint64_t number) {
    size_ = std::to_chars(&bytes_[size_], &bytes_.back(), number).ptr - bytes_.data();
    return *this;
  }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 80> bytes_;  // a URL, the longest, has 55
  size_t size_ = 0;
};

template <class Function>
void fill_numbers(Events events, Column& column, Function number_of) {
  std::ranges::transform(events, column.values<int64_t>(), number_of);
}

template <class Function>
void fill_texts(Events events, Column& column, Function spell) {
  std::ranges::transform(events, column.values<Text>(), [&](int64_t event) {
    Spelling text;
    spell(event, text);
    return column.copy_text(text.view());
  });
}

std::string_view pick(WordList words, const RandomSequence& draws, int64_t event) {
  return words[draws.below(event, words.size())];
}

// People and auctions are counted from 0. No auction is asked for before the first one's event.
int64_t newest_person(int64_t event) { return event / kRound; }
int64_t newest_auction(int64_t event) {
  return event / kRound * kAuctionsPerRound + std::min(event % kRound, kAuctionsPerRound) - 1;
}

// How an event chooses among the people or auctions that exist by then.
struct Popularity {
  int64_t active;
  uint64_t hot_in_four;
  int64_t hot_place = 0;  // within a spell
};

template <int64_t (*kNewestAt)(int64_t)>
void fill_references(const RandomSequence& draws, Popularity popularity, Events events, Column& column) {
  fill_numbers(events, column, [&](int64_t event) {
    const int64_t newest = kNewestAt(event);
    const int64_t hot = std::min(newest, newest / kHotSpell * kHotSpell + popularity.hot_place);
    const auto age = static_cast<int64_t>(draws.below(event, std::min(newest + 1, popularity.active)));
    // `below` goes by the high bits, which leaves the low ones for this. A branch on it would be
    // mispredicted.
    const int64_t is_hot = draws.bits(event) % 4 < popularity.hot_in_four;
    return kFirstId + is_hot * hot + (1 - is_hot) * (newest - age);
  });
}

// From 100 to 100,000,000, with each power of ten as likely as the next.
int64_t money(const RandomSequence& draws, int64_t event) {
  constexpr double kLog2OfRange = 19.931568569324174;
  const double share = static_cast<double>(draws.bits(event) >> 11) * 0x1p-53;
  return std::llrint(100 * std::exp2(kLog2OfRange * share));
}

// In whole milliseconds, as in Nexmark.
int64_t time_of(const Site& site, int64_t event) {
  const int64_t time =
      checked_timestamp(kFirstGeneratedDate * kMicrosPerDay + Int128{event} * site.micros / site.events);
  return time - time % kMicrosPerMilli;
}

void fill_time(const Site& site, Events events, Column& column) {
  fill_numbers(events, column, [&](int64_t event) { return time_of(site, event); });
}

void fill_person_id(const Site& /*site*/, Events events, Column& column) {
  fill_numbers(events, column, [](int64_t event) { return kFirstId + newest_person(event); });
}

void fill_name(const Site& site, Events events, Column& column) {
  const RandomSequence first(site.seed, "first name");
  const RandomSequence last(site.seed, "last name");
  fill_texts(events, column, [&](int64_t event, Spelling& text) {
    text.add(pick(kFirstNames, first, event)).add(" ").add(pick(kLastNames, last, event));
  });
}

void fill_email(const Site& site, Events events, Column& column) {
  const RandomSequence draws(site.seed, "email");
  fill_texts(events, column, [&](int64_t event, Spelling& text) {
    text.add("u").add_hex(draws.bits(event), 7).add("@example.com");
  });
}

// The city and the state share their draws, so that the one lies in the other.
template <const auto& kNames>
void fill_home(const Site& site, Events events, Column& column) {
  const RandomSequence draws(site.seed, "home");
  fill_texts(events, column, [&](int64_t event, Spelling& text) { text.add(pick(kNames, draws, event)); });
}

void fill_auction_id(const Site& /*site*/, Events events, Column& column) {
  fill_numbers(events, column, [](int64_t event) { return kFirstId + newest_auction(event); });
}

void fill_item(const Site& site, Events events, Column& column) {
  const RandomSequence draws(site.seed, "item");
  fill_texts(events, column,
             [&](int64_t event, Spelling& text) { text.add("item-").add_hex(draws.bits(event), 8); });
}

// A bid's price, or an auction's initial bid.
void fill_price(const Site& site, Events events, Column& column) {
  const RandomSequence draws(site.seed, "price");
  fill_numbers(events, column, [&](int64_t event) { return money(draws, event); });
}

void fill_reserve(const Site& site, Events events, Column& column) {
  const RandomSequence initial(site.seed, "price");
  const RandomSequence margin(site.seed, "reserve");
  fill_numbers(events, column, [&](int64_t event) { return money(initial, event) + money(margin, event); });
}

// An auction's length is drawn in events, so that at any rate it runs for about as long as it draws bids.
void fill_expires(const Site& site, Events events, Column& column) {
  constexpr int64_t kLongest = 2 * kActiveAuctions * kRound / kAuctionsPerRound;
  const RandomSequence draws(site.seed, "expires");
  fill_numbers(events, column, [&](int64_t event) {
    return time_of(site, event + static_cast<int64_t>(draws.below(event, kLongest))) + kMicrosPerMilli;
  });
}

void fill_seller(const Site& site, Events events, Column& column) {
  fill_references<newest_person>({site.seed, "seller"}, {.active = kActivePeople, .hot_in_four = 3}, events,
                                 column);
}

void fill_category(const Site& site, Events events, Column& column) {
  const RandomSequence draws(site.seed, "category");
  fill_numbers(events, column,
               [&](int64_t event) { return kFirstCategory + draws.below(event, kCategories); });
}

void fill_auction(const Site& site, Events events, Column& column) {
  fill_references<newest_auction>({site.seed, "auction"}, {.active = kActiveAuctions, .hot_in_four = 2},
                                  events, column);
}

// The hot bidder is the person after the hot seller.
void fill_bidder(const Site& site, Events events, Column& column) {
  fill_references<newest_person>({site.seed, "bidder"},
                                 {.active = kActivePeople, .hot_in_four = 3, .hot_place = 1}, events, column);
}

// Half the bids come through a named channel, and the others through a numbered one.
std::optional<uint64_t> channel_number(const RandomSequence& channels, int64_t event) {
  if (channels.bits(event) % 2 == 0) return std::nullopt;
  return channels.below(event, kNumberedChannels);
}

void fill_channel(const Site& site, Events events, Column& column) {
  const RandomSequence channels(site.seed, "channel");
  fill_texts(events, column, [&](int64_t event, Spelling& text) {
    if (const auto number = channel_number(channels, event)) {
      text.add("channel-").add_number(*number);
    } else {
      text.add(pick(kNamedChannels, channels, event));
    }
  });
}

// One numbered channel in ten is missing from its URLs, which gives q21 something to leave out.
void fill_url(const Site& site, Events events, Column& column) {
  const RandomSequence channels(site.seed, "channel");
  const RandomSequence folders(site.seed, "url");
  fill_texts(events, column, [&](int64_t event, Spelling& text) {
    const uint64_t bits = folders.bits(event);
    text.add("https://example.com/").add_hex(bits, 3).add("/").add_hex(bits >> 12, 3).add("/");
    text.add_hex(bits >> 24, 2).add("/item.htm");
    const auto number = channel_number(channels, event);
    if (number && *number % 10 != 0) text.add("?channel_id=").add_number(*number);
  });
}

constexpr Attribute kPerson[] = {
    {"id", TypeId::BigInt, fill_person_id},
    {"name", TypeId::Text, fill_name},
    {"email", TypeId::Text, fill_email},
    {"city", TypeId::Text, fill_home<kCities>},
    {"state", TypeId::Text, fill_home<kStatesOfCities>},
    {"ts", TypeId::Timestamp, fill_time},
};
constexpr Attribute kAuction[] = {
    {"id", TypeId::BigInt, fill_auction_id},     {"item", TypeId::Text, fill_item},
    {"initial_bid", TypeId::BigInt, fill_price}, {"reserve", TypeId::BigInt, fill_reserve},
    {"ts", TypeId::Timestamp, fill_time},        {"expires", TypeId::Timestamp, fill_expires},
    {"seller", TypeId::BigInt, fill_seller},     {"category", TypeId::BigInt, fill_category},
};
constexpr Attribute kBid[] = {
    {"auction", TypeId::BigInt, fill_auction}, {"bidder", TypeId::BigInt, fill_bidder},
    {"price", TypeId::BigInt, fill_price},     {"channel", TypeId::Text, fill_channel},
    {"url", TypeId::Text, fill_url},           {"ts", TypeId::Timestamp, fill_time},
};
constexpr Kind kKinds[] = {
    {"person", 0, 1, kPerson},
    {"auction", 1, kAuctionsPerRound, kAuction},
    {"bid", 1 + kAuctionsPerRound, kRound - 1 - kAuctionsPerRound, kBid},
};

}  // namespace

int64_t Kind::event_of(int64_t row) const { return row / share * kRound + first + row % share; }

int64_t Kind::rows_among(int64_t events) const {
  return events / kRound * share + std::clamp<int64_t>(events % kRound - first, 0, share);
}

std::span<const Kind> kinds() { return kKinds; }

}  // namespace weir::nexmark
