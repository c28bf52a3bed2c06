#include "common/encoding/tagged.h"
#include "engine/entries/saved.h"
#include "tests/unit/engine/harness.h"

namespace weir {
namespace {

using testing::ElementsAre;

// A database in a folder, whose stored plans a test can change between starts, as another build would see
// them.
class Restoring : public EngineTest {
 protected:
  ~Restoring() override {
    stop();
    std::filesystem::remove_all(path_);
  }

  void start() {
    stored_.emplace(EngineOptions{.data = path_});
    session_ = stored_->connect(1, "weir");
    session_->on_wake([] {});
  }

  void stop() {
    session_.reset();
    if (stored_) stored_->take_last_checkpoint();
    stored_.reset();
  }

  // The first column of its rows, or else its error.
  Lines ask(const std::string& sql) {
    Lines lines;
    try {
      const std::shared_ptr<Portal> portal = session_->open(session_->parse(sql).at(0));
      for (Event event; !std::holds_alternative<event::Done>(event = portal->next(1)); stored_->work()) {
        if (const auto* rows = std::get_if<Rows>(&event))
          lines.push_back(format_value(rows->columns[0]->get(0), TimeZone()));
      }
      session_->sync();
    } catch (const SqlError& error) {
      session_->fail();
      lines = {error.message};
    }
    return lines;
  }

  // Gives that view's stored plan another text in the newest checkpoint, and returns the one that it had.
  std::string exchange_plan(const std::string& view, std::string plan) {
    DataFolder folder({path_, real_file_system(), [] { return 1; }, [] {}, [](std::string_view) {}});
    const FileName name{FileKind::Checkpoint, folder.numbers_of(FileKind::Checkpoint).back()};
    RecordReader reader(folder, name);
    RecordWriter writer(folder.files().create("changed"), name.kind, reader.salt());
    saved::Header header;
    uint64_t offset = reader.read(kFileHeaderBytes, [&](ByteReader& in) { decode(in, header); });
    std::swap(plan, std::ranges::find(header.objects, view, &ObjectInfo::name)->as<QueryInfo>()->plan);
    writer.add([&](ByteWriter& out) { encode(out, header); });
    while (reader.frame_at(offset)->kind != FrameKind::End) {
      offset = reader.read(offset, [&](ByteReader& in) {
        writer.add([&](ByteWriter& out) {
          while (!in.at_end()) out.put(in.get<char>());
        });
      });
    }
    writer.add_mark(FrameKind::End);
    writer.flush();
    folder.files().rename("changed", name.text());
    return plan;
  }

  void make_views() {
    start();
    for (const char* sql :
         {"CREATE STREAM s (x INT) WITH (retention = '0')",
          "CREATE MATERIALIZED VIEW v AS SELECT sum(x) AS n FROM s",
          "CREATE MATERIALIZED VIEW reader AS SELECT n + 1 AS n FROM v",
          "CREATE MATERIALIZED VIEW other AS SELECT count(*) FROM s", "INSERT INTO s VALUES (1), (2)"})
      ASSERT_THAT(ask(sql), testing::IsEmpty());
    stop();
  }

  // It fails alone, through further writes and checkpoints, and goes on once its plan is back.
  void expect_recovery_from(const std::string& other_plan) {
    const std::string plan = exchange_plan("v", other_plan);
    start();
    ask("INSERT INTO s VALUES (4)");
    EXPECT_THAT(ask("SELECT * FROM v"), ElementsAre(StartsWith("\"v\" cannot be restored")));
    EXPECT_THAT(ask("SELECT * FROM reader"), ElementsAre(StartsWith("\"v\" cannot be restored")));
    EXPECT_THAT(ask("SELECT * FROM other"), ElementsAre("3"));
    EXPECT_THAT(ask("SELECT status FROM weir.queries ORDER BY name"),
                ElementsAre("running", "failed", "failed"));
    stop();

    exchange_plan("v", plan);
    start();
    ask("INSERT INTO s VALUES (8)");
    EXPECT_THAT(ask("SELECT * FROM reader"), ElementsAre("16"));
  }

 private:
  const std::filesystem::path path_ =
      std::filesystem::path(testing::TempDir()) / fmt::format("weir-restoring-{}", getpid());
  std::optional<Engine> stored_;
  std::unique_ptr<Session> session_;
};

TEST_F(Restoring, AQueryWhosePlanCannotBeLoadedKeepsItsState) {
  make_views();
  expect_recovery_from("no plan");
}

TEST_F(Restoring, AQueryWhoseStateDoesNotFitItsPlanKeepsThatState) {
  make_views();
  start();
  ask("CREATE MATERIALIZED VIEW spare AS SELECT max(x::TEXT) FROM s [ROWS 5]");
  stop();
  const std::string unfit = exchange_plan("spare", "");
  start();
  ask("DROP MATERIALIZED VIEW spare");
  stop();
  expect_recovery_from(unfit);
}

}  // namespace
}  // namespace weir
