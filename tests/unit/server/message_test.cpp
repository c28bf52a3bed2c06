#include "server/pgwire/message.h"

#include <gmock/gmock.h>

#include "server/pgwire/message_writer.h"
#include "server/pgwire/startup.h"

namespace weir::pgwire {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::Pair;

TEST(MessageReader, GivesTheSameMessagesHoweverTheBytesAreCut) {
  const std::string bytes = "Q\0\0\0\7abcS\0\0\0\4d\0\0\0\5x"s;
  for (size_t piece = 1; piece <= bytes.size(); ++piece) {
    MessageReader reader;
    std::vector<std::string> messages;
    for (size_t at = 0; at < bytes.size(); at += piece) {
      reader.append(bytes.substr(at, piece));
      while (const auto message = reader.take_message())
        messages.push_back(message->type + std::string(message->body));
    }
    EXPECT_THAT(messages, ElementsAre("Qabc", "S", "dx")) << piece;
  }
}

TEST(MessageReader, RefusesAnImpossibleLengthBeforeTheBodyComes) {
  for (const std::string& head : {"Q\0\0\0\3"s, "Q\xff\xff\xff\xff"s}) {
    MessageReader reader;
    reader.append(head);
    EXPECT_THROW(reader.take_message(), SqlError);
  }
}

TEST(FieldReader, NeverReadsPastTheBody) {
  EXPECT_EQ(FieldReader("\xff\xfe").integer<int16_t>(), -2);
  EXPECT_THROW(FieldReader("abc").integer<int32_t>(), SqlError);
  EXPECT_THROW(FieldReader("abc").text(), SqlError);
}

TEST(PutMessage, LeavesNothingOfAMessageThatFails) {
  std::string out = "before";
  const auto fail = [&] {
    out += "half";
    throw std::bad_alloc();
  };
  EXPECT_THROW(put_message(out, 'D', fail), std::bad_alloc);
  EXPECT_EQ(out, "before");
}

TEST(Startup, OptionsApplyBeforeTheOtherSettings) {
  const FirstPacket first =
      parse_first_packet("\0\3\0\0user\0u\0a\0first\0options\0-c a=x\\ y --b-c=z -cd=\0\0"s);
  EXPECT_THAT(std::get<StartupRequest>(first).settings,
              ElementsAre(Pair("a", "x y"), Pair("b_c", "z"), Pair("d", ""), Pair("a", "first")));
}

TEST(MessageWriter, GivesAnErrorsPositionInCharacters) {
  MessageWriter writer;
  writer.report(Severity::Error, SqlError(sqlstate::kSyntaxError, "no").at(5), "żó x");
  std::string sent;
  writer.take(sent);
  EXPECT_EQ(sent.substr(5), "SERROR\0VERROR\0C42601\0Mno\0P4\0\0"s);
}

TEST(WireType, CarriesLengthAndScaleAsPostgresDoes) {
  EXPECT_EQ(wire_type(Type(TypeId::Numeric, 10, 2)).modifier, 655'366);
  EXPECT_EQ(wire_type(Type(TypeId::Varchar, 5)).modifier, 9);
  EXPECT_EQ(wire_type(TypeId::Varchar).modifier, -1);
}

}  // namespace
}  // namespace weir::pgwire
