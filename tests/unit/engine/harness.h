#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "engine/engine.h"

namespace weir {

using Lines = std::vector<std::string>;
using testing::HasSubstr;
using testing::StartsWith;

// An engine whose clock starts at 2025-01-01 00:00:00 UTC, and moves only when the test says so.
class EngineTest : public testing::Test {
 protected:
  void pass_seconds(double seconds) {
    now_ += static_cast<int64_t>(seconds * 1e6);
    settle();
  }

  // Works as a host would: only while the engine asks for it.
  void settle() {
    while (engine.idle_time() == std::chrono::microseconds(0)) engine.work();
  }

  // The rows of a script, with commas between their values. It ends as a simple query does.
  Lines run(Session& session, const std::string& sql) {
    Lines lines;
    try {
      for (const auto& statement : session.parse(sql)) {
        if (!read(*session.open(statement), lines)) throw std::runtime_error("it waits for ever: " + sql);
      }
      session.sync();
    } catch (...) {
      session.fail();
      throw;
    }
    settle();
    return lines;
  }
  Lines run(const std::string& sql) { return run(*first, sql); }

  // "SQLSTATE: message", or "" if the script succeeds.
  std::string error_of(Session& session, const std::string& sql) {
    try {
      run(session, sql);
    } catch (const SqlError& error) {
      return fmt::format("{}: {}", std::string_view(error.code), error.message);
    }
    return "";
  }

  // Takes the rows that a portal has by now, and returns whether it is done.
  bool read(Portal& portal, Lines& lines) {
    while (true) {
      was_woken_ = false;
      const Event event = portal.next(1000);
      if (std::holds_alternative<event::Done>(event)) return true;
      if (const auto* rows = std::get_if<Rows>(&event)) append(*rows, lines);
      if (!std::holds_alternative<event::Pending>(event)) continue;
      settle();
      if (!was_woken_) return false;
    }
  }

 private:
  static void append(const Rows& rows, Lines& lines) {
    for (size_t row = 0; row < rows.count; ++row) {
      Lines values;
      for (const ColumnPtr& column : rows.columns)
        values.push_back(format_value(column->get(row), TimeZone()));
      lines.push_back(join(values, ","));
    }
  }

  std::unique_ptr<Session> connect(int32_t id) {
    std::unique_ptr<Session> session = engine.connect(id, "weir");
    session->on_wake([this] { was_woken_ = true; });
    return session;
  }

  int64_t now_ = 1'735'689'600'000'000;
  bool was_woken_ = false;

 protected:
  Engine engine{{.clock = [this] { return now_; }, .seed = 1}};
  std::unique_ptr<Session> first = connect(1);
  std::unique_ptr<Session> second = connect(2);
};

}  // namespace weir
