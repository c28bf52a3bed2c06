#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include <fstream>
#include <random>

#include "common/strings.h"
#include "reading.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

const Columns kIdAndName{{"id", TypeId::Integer}, {"name", TypeId::Text}};

class FileSource : public testing::Test {
 protected:
  FileSource() {
    std::string name = testing::TempDir() + "weir-files-XXXXXX";
    folder_ = mkdtemp(name.data());
    fs::create_directory(root());
  }
  ~FileSource() override { fs::remove_all(folder_); }

  fs::path root() const { return folder_ / "root"; }
  void write(const std::string& name, std::string_view bytes) const { std::ofstream(root() / name) << bytes; }

  Lines read_path(const std::string& path, Options options = {}, size_t max_rows = 1000) const {
    options.insert(options.end(), {{"connector", "file"}, {"path", path}});
    return read_source(options, {columns_, time_column_, FileAccess::below(root()), zone_}, max_rows);
  }

  Lines read(std::string_view bytes, const Options& options = {}, const std::string& name = "a.csv") const {
    write(name, bytes);
    Lines lines = read_path(name, options);
    EXPECT_EQ(read_path(name, options, 1), lines);
    return lines;
  }

  Lines read_json(std::string_view bytes) const { return read(bytes, {}, "a.ndjson"); }

  Lines read_values(Type type, const std::string& values, Options options = {}) {
    columns_ = {{"x", type}};
    options.push_back({"delimiter", ";"});
    return read("x\n" + values, options);
  }

  fs::path folder_;
  Columns columns_ = kIdAndName;
  std::optional<size_t> time_column_;
  TimeZone zone_;
};

TEST_F(FileSource, UntidyFileReadsAsACleanOne) {
  for (const char* bytes :
       {"id,name\n1,a\n2,b\n", "\uFEFF\"Name\" , ID ,more\r\na,1,x\r\n\r\nb, 2 ,y",
        "\nid,name\n1,a,\n2, \"b\",\n", "id,name,\n1,a\n2,b\n", "id, name\n1.0, a\n2, b\n"}) {
    EXPECT_THAT(read(bytes), ElementsAre("1|a", "2|b"));
  }
  EXPECT_THAT(read("id\tname\n1\ta\n", {}, "a.TSV"), ElementsAre("1|a"));
  EXPECT_THAT(read(""), ElementsAre());
}

TEST_F(FileSource, QuotedEmptyIsNullOnlyWhereItCannotBeText) {
  EXPECT_THAT(read("id,name\n\"\",\"\"\n2,\n"), ElementsAre("NULL|", "2|NULL"));
}

TEST_F(FileSource, StrayQuotesSwallowNoRowsInSilence) {
  EXPECT_THAT(read("id,name\n1,5\" disk\n2,8\" disk\n"), ElementsAre("1|5\" disk", "2|8\" disk"));
  columns_[1].needed = false;
  EXPECT_THAT(read("id,name\n1,\"a\n2,\"b\"\n3,c\n"),
              ElementsAre(StartsWith("22P04 file \"a.csv\", line 2: text follows the closing quote"), "3"));
}

TEST_F(FileSource, LaterRowWithAnotherWidthIsBad) {
  EXPECT_THAT(read("id,name\n1,a\n2,b,\n3\n"),
              ElementsAre("1|a", HasSubstr("line 3: extra data"), HasSubstr("line 4: missing data")));
}

TEST_F(FileSource, WrongHeaderNamesWhatWouldSettleIt) {
  const auto stops_with = [](const char* hint) {
    return ElementsAre(AllOf(StartsWith("stop: "), HasSubstr("file \"a.csv\", line 1"), HasSubstr(hint)));
  };
  EXPECT_THAT(read("id,nmae\n"), stops_with("column \"name\" [Did you mean \"nmae\"?]"));
  EXPECT_THAT(read("id;name\n1;a\n"), stops_with("delimiter to ';'"));
  EXPECT_THAT(read("\"id\";\"name\"\n"), stops_with("delimiter to ';'"));
  EXPECT_THAT(read("Report\r\n\r\nid,name\r\n"), stops_with("skip_rows = 2"));
  EXPECT_THAT(read("1,a\n"), stops_with("header = false"));
  EXPECT_THAT(read("id,Name,NAME\n"), stops_with("both name column"));
  EXPECT_THAT(read("\xFF\xFEi"), stops_with("option encoding"));
}

TEST_F(FileSource, NamesMatchInAnyScriptAndWhateverDoesNotShow) {
  columns_ = {{"città", TypeId::Text}, {"цена нетто", TypeId::Integer}};
  EXPECT_THAT(read("ЦЕНА\u00A0Нетто\u00A0,CITTA\u0300\u200B\n1,a\n"), ElementsAre("a|1"));
  EXPECT_THAT(read_json(R"({"Цена нетто": 1, "CITTÀ": "a"})"), ElementsAre("a|1"));
  EXPECT_THAT(read("Report\nCITTÀ,Цена нетто\n"), ElementsAre(HasSubstr("skip_rows = 1")));
}

TEST_F(FileSource, FilesJoinedEndToEndReadAsOne) {
  const char* joined = "\uFEFFid,name\r\n1,a\r\n\uFEFFid,name\r\n2,b\r\nid,name\n";
  EXPECT_THAT(read(joined), ElementsAre("1|a", "2|b"));
  EXPECT_THAT(read_json("\uFEFF{\"id\":1,\"name\":\"a\"}\n\uFEFF{\"id\":2}\n"), ElementsAre("1|a", "2|NULL"));
  columns_[0].needed = false;
  EXPECT_THAT(read(joined), ElementsAre("a", "b"));
}

TEST_F(FileSource, HeaderThatCouldBeARowIsNotGuessedAt) {
  EXPECT_THAT(read_values(TypeId::Text, "w\nx\n\"x\"\n\uFEFFx\n"),
              ElementsAre("w", AllOf(HasSubstr("line 3"), HasSubstr("the same as the header")), "x"));
  EXPECT_THAT(read_values(TypeId::Text, "w\nx\n", {{"repeated_header", "skip"}}), ElementsAre("w"));
  EXPECT_THAT(read_values(TypeId::Text, "w\nx\n", {{"repeated_header", "read"}}), ElementsAre("w", "x"));
  columns_ = {{"2020", TypeId::Integer}};
  EXPECT_THAT(read("2020\n1\n2020\n"), ElementsAre("1", HasSubstr("the same as the header")));
}

TEST_F(FileSource, QuotedNullMarkerIsNullOnlyWhereItCannotBeAValue) {
  EXPECT_THAT(read("id,name\n\"NA\",\"NA\"\n NA ,NA\n", {{"null", "NA"}}),
              ElementsAre("NULL|NA", "NULL|NULL"));
  EXPECT_THAT(read("id,name\n\"-1\",a\n-1,b\n", {{"null", "-1"}}), ElementsAre("-1|a", "NULL|b"));
}

TEST_F(FileSource, BytesThatAreNoTextAreShownAndExplained) {
  using namespace std::string_literals;
  EXPECT_THAT(read("id,name\n1,a\0\n"s), ElementsAre(HasSubstr("NUL byte in \"1,a\\x00\"")));
  EXPECT_THAT(read("id,name\n1," + std::string(200, '.') + "Zo\xEB\n"),
              ElementsAre(AllOf(HasSubstr("Zo\\xeb"), HasSubstr("windows-1252"))));
  EXPECT_THAT(read("PK\x03\x04\x14\0"s), ElementsAre(HasSubstr("workbook")));
  EXPECT_THAT(read("\x1F\x8B\x08\0"s), ElementsAre(HasSubstr("compressed")));
}

TEST_F(FileSource, SpreadsheetsSpellingsAreNamed) {
  EXPECT_THAT(read_values(TypeId::Double, "\u22123.75"), ElementsAre(HasSubstr("typographic minus")));
  EXPECT_THAT(read_values(TypeId::Date, "45720"), ElementsAre(HasSubstr("count of days")));
}

TEST_F(FileSource, OffsetMovesATimestampToUtc) {
  zone_ = TimeZone::named("Asia/Tokyo");
  for (const char* value :
       {"2025-06-01T09:15:00+02:00", "2025-06-01 09:15:00.000+02", "2025-06-01 03:45-0330",
        "2025-06-01T07:15:00Z", "2025-06-01 09:15 Europe/Berlin", "2025-06-01 07:15:00"}) {
    for (const char* line : {"{0}\n{0}\n", "\"{0}\"\n {0} "}) {
      EXPECT_THAT(read_values(TypeId::Timestamp, fmt::format(fmt::runtime(line), value)),
                  ElementsAre("2025-06-01 07:15:00", "2025-06-01 07:15:00"))
          << value;
    }
    EXPECT_THAT(read_json(fmt::format(R"({{"x": "{}"}})", value)), ElementsAre("2025-06-01 07:15:00"));
    EXPECT_THAT(read_values(array_of(TypeId::Timestamp), fmt::format("{{{},NULL}}", value)),
                ElementsAre(R"({"2025-06-01 07:15:00",NULL})"));
    EXPECT_THAT(read_json(fmt::format(R"({{"x": ["{}"]}})", value)),
                ElementsAre(R"({"2025-06-01 07:15:00"})"));
  }
  for (const char* pattern : {"%d/%m/%Y %H:%M %z", "%d/%m/%Y %H:%M %Ez", "%d/%m/%Y %H:%M %E*z"}) {
    const Options options{{"timestamp_format", pattern}};
    EXPECT_THAT(read_values(TypeId::Timestamp, "01/06/2025 09:15 +0200", options),
                ElementsAre("2025-06-01 07:15:00"));
    EXPECT_THAT(read_values(TypeId::TimestampTz, "01/06/2025 09:15 +0200", options),
                ElementsAre("2025-06-01 07:15:00+00"));
  }
}

TEST_F(FileSource, DelimitersAloneAreARowOfNullsUnlessTheyMayBeAGap) {
  const auto notice = HasSubstr("has only empty fields");
  EXPECT_THAT(read("id,name\n,\n1,a\n\n,,\n,\n"), ElementsAre("NULL|NULL", "1|a", "NULL|NULL", notice));
  EXPECT_THAT(read(",\n1,a\n", {{"header", "false"}}), ElementsAre("NULL|NULL", "1|a", notice));
  EXPECT_THAT(read(",\nid,name\n1,a\n"), ElementsAre("1|a"));
  const char* crlf = "id,name\r\n,\r\n1,a\r\n\r\n,";
  const auto doubt = HasSubstr("a row of NULLs or a gap");
  EXPECT_THAT(read(crlf), ElementsAre(doubt, "1|a", doubt));
  EXPECT_THAT(read(crlf, {{"empty_rows", "skip"}}), ElementsAre("1|a"));
  EXPECT_THAT(read(crlf, {{"empty_rows", "read"}}), ElementsAre("NULL|NULL", "1|a", "NULL|NULL"));
  columns_[0].is_required = true;
  EXPECT_THAT(read("id,name\n,\n\n1,a\n"), ElementsAre(doubt, "1|a"));
  EXPECT_THAT(read_values(TypeId::Text, "\na\n \n\n"), ElementsAre("NULL", "a", " ", "NULL", notice));
}

TEST_F(FileSource, OptionsSettleAnotherDialect) {
  const Options options{
      {"skip_rows", "2"}, {"delimiter", ";"}, {"quote", "'"}, {"null", "NA"}, {"encoding", "windows-1252"}};
  EXPECT_THAT(read("'90s report\r\n\r\nid;name\r\nNA;'Zo\xEB;'\r\nx;NA\r\n", options),
              ElementsAre("NULL|Zoë;", HasSubstr("line 5, column \"id\"")));
}

TEST_F(FileSource, DecimalCommaIsDeclaredNotGuessed) {
  EXPECT_THAT(read_values(TypeId::Double, "1,5"), ElementsAre(HasSubstr("decimal_separator = ','")));
  EXPECT_THAT(read_values(TypeId::Numeric, "1,50\n1.234", {{"decimal_separator", ","}}),
              ElementsAre("1.50", HasSubstr("has a point")));
}

TEST_F(FileSource, UnquotedDecimalCommaIsNotReadInSilence) {
  columns_ = {{"x", TypeId::Double}};
  EXPECT_THAT(read("x\n1,5\n"), ElementsAre(AllOf(HasSubstr("extra data"), HasSubstr("decimal_separator"))));
  EXPECT_THAT(
      read("1,5\n2,5\n", {{"header", "false"}}),
      ElementsAre("1", "2", AllOf(HasSubstr("after field 1 are ignored"), HasSubstr("decimal_separator"))));
}

TEST_F(FileSource, IntegerTakesZeroDecimalsThatCannotBeThousands) {
  EXPECT_THAT(read_values(TypeId::Integer, "7.0\n7.00\n7.000\n7.50"),
              ElementsAre("7", "7", StartsWith("22P02"), StartsWith("22P02")));
}

TEST_F(FileSource, AmbiguousTimeIsRefused) {
  EXPECT_THAT(read_values(TypeId::Timestamp, "03/04/2025 10:00\n86400000\n2025-04-03"),
              ElementsAre(AllOf(HasSubstr("\"03/04/2025 10:00\""), HasSubstr("timestamp_format")),
                          HasSubstr("epoch_ms"), "2025-04-03 00:00:00"));
  EXPECT_THAT(read_values(TypeId::Date, "3.4.25\n04-Mar-25"),
              ElementsAre(HasSubstr("date_format"), HasSubstr("date_format")));
}

TEST_F(FileSource, TimeIsReadAsDeclared) {
  const auto format = [](const char* value) { return Options{{"timestamp_format", value}}; };
  zone_ = TimeZone::named("Europe/Berlin");
  EXPECT_THAT(read_values(TypeId::Timestamp, "86400000\n-1000\n999999999999999999", format("epoch_ms")),
              ElementsAre("1970-01-02 00:00:00", "1969-12-31 23:59:59", StartsWith("22008")));
  EXPECT_THAT(read_values(TypeId::TimestampTz, "1.5", format("epoch_s")),
              ElementsAre("1970-01-01 00:00:01.5+00"));
  EXPECT_THAT(
      read_values(TypeId::TimestampTz, "03/04/2025 10:00:01.25\n31/04/2025 10:00:00\n03/04/25 10:00:00",
                  format("%d/%m/%Y %H:%M:%S.%f")),
      ElementsAre("2025-04-03 08:00:01.25+00", HasSubstr("does not fit"), HasSubstr("%y")));
  EXPECT_THAT(read_values(TypeId::TimestampTz, "2025-04-03 10 +0100", format("%Y-%m-%d %H %z")),
              ElementsAre("2025-04-03 09:00:00+00"));
  EXPECT_THAT(read_values(TypeId::Timestamp, "2025-04-03 10:00:01,025", format("%F %H:%M:%S,%f")),
              ElementsAre("2025-04-03 10:00:01.025"));
  EXPECT_THAT(read_values(TypeId::Date, "03/04/2025", format("%m/%d/%Y")), ElementsAre("2025-03-04"));
  EXPECT_THAT(read_values(TypeId::Date, "", format("YYYY-MM-DD")), ElementsAre(HasSubstr("strptime")));
}

TEST_F(FileSource, ArchivesAreUnpackedAndATruncatedOneIsAnError) {
  std::string text = "id,name\n";
  for (int i = 0; i < 20'000; ++i) text += fmt::format("{},the name of row {}\n", i, i);
  for (const std::string_view part :
       {std::string_view(text).substr(0, 100), std::string_view(text).substr(100)}) {
    gzFile gzip = gzopen((root() / "a.csv.gz").c_str(), "ab");
    gzwrite(gzip, part.data(), part.size());
    gzclose(gzip);
    std::string packed(ZSTD_compressBound(part.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), part.data(), part.size(), 1));
    std::ofstream(root() / "a.csv.zst", std::ios::app) << packed;
  }
  for (const std::string name : {"a.csv.gz", "a.csv.zst"}) {
    const Lines lines = read_path(name);
    EXPECT_EQ(lines.size(), 20'000);
    EXPECT_EQ(lines.back(), "19999|the name of row 19999");
    const uintmax_t size = fs::file_size(root() / name);
    fs::resize_file(root() / name, size + 100'000);
    EXPECT_EQ(read_path(name), lines) << "padded with zeros";
    std::ofstream(root() / name, std::ios::app) << "more than zeros";
    EXPECT_THAT(read_path(name).back(), HasSubstr("could not unpack"));
    fs::resize_file(root() / name, size - 1);
    EXPECT_THAT(read_path(name).back(), AllOf(HasSubstr(name), HasSubstr("ends too soon")));
    EXPECT_THAT(read("id,name\n", {}, name), ElementsAre(HasSubstr("could not unpack")));
  }
}

TEST_F(FileSource, JsonKeysMatchExactlyOrElseIgnoringCase) {
  EXPECT_THAT(read_json(R"({"NAME": "a\n\u00e9", "id": 1, "more": {"id": [9]}}

{"id": "2", "ID": 7, "name": null}
{"name": 1.50}
{})"),
              ElementsAre("1|a\né", "2|NULL", "NULL|1.50", "NULL|NULL"));
}

TEST_F(FileSource, JsonKeepsNestedValuesAndExactNumbers) {
  columns_ = {{"doc", TypeId::Jsonb}, {"n", TypeId::Numeric}};
  EXPECT_THAT(
      read_json(R"({"doc": {"b":[1, 2.50],"a":"}"} , "n": 12345678901234567890123.10 }
{"n": 1, "doc": "text"}
{"doc":[]})"),
      ElementsAre(R"({"a": "}", "b": [1, 2.50]}|12345678901234567890123.10)", "\"text\"|1", "[]|NULL"));
}

TEST_F(FileSource, EachMalformedJsonLineIsOneBadRow) {
  const std::string deep = R"({"x":)" + std::string(2000, '[') + std::string(2000, ']') + "}";
  for (const std::string line :
       {R"({"id":"oops"})", R"({"id":)", R"({"id":1}{"id":2})", R"({"id":1,})", "[1]", "7", R"({"x":tru})",
        R"({"name":nope})", R"({"x":{"y":1})", R"({"x":[}})", R"({"name":"\u0000"})", R"({"name":"a})",
        R"({"x":01})", "{\"name\":\"\xFF\"}", deep.c_str()}) {
    EXPECT_THAT(read_json("{\"id\":2,\"name\":\"a\"}\n" + line + "\n{\"id\":5}\n"),
                ElementsAre("2|a", HasSubstr("file \"a.ndjson\", line 2"), "5|NULL"))
        << line.substr(0, 30);
  }
}

TEST_F(FileSource, MalformedJsonLineNamesItsCause) {
  const std::pair<std::string, const char*> causes[] = {
      {R"([{"id":1}])", "starts an array"},
      {R"({"id":1},)", "a comma ends it"},
      {"{", "does not end with }"},
      {"// exported today", "does not start with {"},
      {"{\"name\":\"a\tb\"}", "control character"},
      {R"({"id":1,"name":None})", "near character 16"},
      {R"({"x":")" + std::string(200, '.') + R"(","id":1,})", R"("id":1,})"},
      {R"({"id":"n/a"})", "In JSON only null"}};
  for (const auto& [line, cause] : causes) EXPECT_THAT(read_json(line).front(), HasSubstr(cause));
}

TEST_F(FileSource, JsonTakesTheNanAndInfinityThatPythonWrites) {
  columns_ = {{"x", TypeId::Double}, {"id", TypeId::Integer}};
  EXPECT_THAT(read_json(R"({"x": NaN , "id": 1}
{"more": [Infinity, {"y": NaN}], "id": 2, "x": -Infinity}
{"x": Inf})"),
              ElementsAre("NaN|1", "-Infinity|2", StartsWith("22P02")));
}

TEST_F(FileSource, DamagedJsonLineIsBadExactlyWhenItIsNoJson) {
  const std::string sample = R"({"a":[1,{"b":null}],"doc":{"c":[true,-2.5,"x\ty"]},"name":"z","d":false})";
  const std::string_view damage = R"({}[]",:\ 0n.-)";
  std::mt19937 random(3);
  Lines lines(3000, sample);
  for (std::string& line : lines) {
    for (size_t edits = 1 + random() % 2; edits > 0; --edits) {
      line.replace(random() % line.size(), random() % 3, random() % 2, damage[random() % damage.size()]);
    }
  }
  columns_ = {{"doc", TypeId::Jsonb}, {"name", TypeId::Text}};
  const Lines results = read_json(join(lines, "\n") + "\n");
  ASSERT_EQ(results.size(), lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    const bool is_json = lines_of([&](Lines&) { parse_value(lines[i], TypeId::Jsonb, {}); }).empty();
    EXPECT_NE(results[i].starts_with("22P02"), is_json) << lines[i];
  }
}

TEST_F(FileSource, JsonColumnThatNoLineNamesIsReported) {
  EXPECT_THAT(
      read_json(R"({"id": 1, "nmae": "a"})"),
      ElementsAre("1|NULL", AllOf(HasSubstr("no line has a key for column \"name\""), HasSubstr("nmae"))));
}

TEST_F(FileSource, JsonWhoseKeysNameNoColumnIsRefused) {
  EXPECT_THAT(read_json("{\"data\": {\"id\": 1}}\n{}\n"),
              ElementsAre(HasSubstr("no line has a key that names")));
  EXPECT_THAT(read_json("{\"other\": 1}\n{\"id\": 1, \"name\": null}\n"), ElementsAre("NULL|NULL", "1|NULL"));
  EXPECT_THAT(read_json("{}\n"), ElementsAre("NULL|NULL"));
}

TEST_F(FileSource, AddedColumnHasItsDefaultWhereTheInputLacksIt) {
  columns_[1].if_absent = Value::text("none, as yet");
  EXPECT_THAT(read("id\n1\n2\n"), ElementsAre("1|none, as yet", "2|none, as yet"));
  EXPECT_THAT(read("name,id\n,1\na,2\n"), ElementsAre("1|NULL", "2|a"));
  EXPECT_THAT(read("1\n2,\n3,c\n4\n", {{"header", "false"}}),
              ElementsAre("1|none, as yet", "2|NULL", "3|c", "4|none, as yet"));
  EXPECT_THAT(read_json("{\"id\":1}\n{\"id\":2,\"name\":null}\n{\"id\":3,\"name\":\"\"}\n{\"id\":4}\n"),
              ElementsAre("1|none, as yet", "2|NULL", "3|", "4|none, as yet"));
}

TEST_F(FileSource, GlobIsMergedByTimeAndEachFileKeepsItsOrder) {
  write("b.csv", "name,id\nb1,1\nb4,4\nb2,2\n");
  write("a.csv", "id,name\n1,a1\nx,a\n3,a3\n5,a5\n");
  write("c.csv", "id,name\n");
  const auto bad = HasSubstr("file \"a.csv\", line 3");
  EXPECT_THAT(read_path("*.csv"), ElementsAre("1|a1", bad, "3|a3", "5|a5", "1|b1", "4|b4", "2|b2"));
  time_column_ = 0;
  columns_[0].needed = false;
  for (const size_t max_rows : {1, 2, 3, 100}) {
    EXPECT_THAT(read_path("*.csv", {}, max_rows), ElementsAre("a1", bad, "b1", "a3", "b4", "b2", "a5"));
  }
  EXPECT_THAT(read_path("*.txt"), ElementsAre(StartsWith("stop: 58P01 no file matches")));
}

TEST_F(FileSource, FilesWhoseTimesDoNotOverlapAreOpenOneAtATime) {
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  for (int i = 0; i < 50; ++i) write(fmt::format("{}.csv", i), fmt::format("id,name\n{0}0,a\n{0}1,b\n", i));
  OptionReader options({{"connector", "file"}, {"path", "*.csv"}});
  const auto reader = make_source(options, {kIdAndName, 0, FileAccess::below(root())})->open({true, false});
  const auto before = open_files();
  std::vector<int64_t> times;
  while (const auto decoded = reader->read(1, 0)) {
    times.push_back(decoded->rows.columns[0]->get(0).as<int64_t>());
    ASSERT_LE(open_files(), before + 1);
  }
  EXPECT_EQ(times.size(), 100);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST_F(FileSource, NothingOutsideTheRootIsReadOrRevealed) {
  write("../rooted.csv", "id,name\n");
  fs::create_symlink(folder_ / "rooted.csv", root() / "link.csv");
  fs::create_symlink(folder_ / "absent.csv", root() / "dangling.csv");
  for (const char* path :
       {"../rooted.csv", "../absent.csv", "link.csv", "dangling.csv", "../*.csv", "../*.none", "l*"}) {
    EXPECT_THAT(read_path(path), ElementsAre(StartsWith("stop: 42501"))) << path;
  }
  EXPECT_THAT(read_path("absent.csv"), ElementsAre(StartsWith("stop: 58P01")));
  EXPECT_THROW(FileAccess().resolve(folder_ / "rooted.csv"), SqlError);
}

TEST_F(FileSource, AccessIsCheckedAtEachOpening) {
  write("a.csv", "id,name\n");
  OptionReader options({{"connector", "file"}, {"path", "a.csv"}});
  const auto source = make_source(options, {kIdAndName, {}, FileAccess::below(root())});
  fs::rename(root() / "a.csv", folder_ / "a.csv");
  fs::create_symlink(folder_ / "a.csv", root() / "a.csv");
  EXPECT_THAT(lines_of([&](Lines&) { source->open({true, true}); }), ElementsAre(StartsWith("stop: 42501")));
}

TEST_F(FileSource, OnlyRegularFilesAreRead) {
  ASSERT_EQ(mkfifo((root() / "pipe").c_str(), S_IRWXU), 0);
  EXPECT_THAT(read_path("pipe"), ElementsAre(HasSubstr("not a regular file")));
  EXPECT_THAT(read_path("."), ElementsAre(HasSubstr("not a regular file")));
}

TEST(MakeSource, TellsAnUnsupportedConnectorFromAMisspeltOne) {
  EXPECT_THAT(read_source({{"connector", "webhook"}}, {}), ElementsAre(StartsWith("stop: 0A000")));
  EXPECT_THAT(read_source({{"connector", "fiel"}}, {}), ElementsAre(HasSubstr("Did you mean \"file\"?")));
}

}  // namespace
}  // namespace weir
