#pragma once

#include <deque>
#include <set>

#include "engine/queries/object.h"
#include "storage/log.h"

namespace weir {

// Saves objects as they are at one position of the log, while rows go on arriving.
//
// A stream's history is only a list of blocks, which is copied. A relation's contents are scanned while they
// change. A query is held at the position, with its input piling up, until a worker has written its state.
class Checkpoint : public std::enable_shared_from_this<Checkpoint> {
 public:
  enum class Status : uint8_t { Capturing, Finishing, Done, Abandoned, Failed };

  Checkpoint(Runtime& runtime, DataFolder& folder, const Log& log, FileName name, Position at);

  // For each of the header's objects, what it holds or null. Their queries are held at the position already,
  // and each is let go once it has been saved.
  void start(saved::Header header, const std::vector<ObjectPtr>& objects);
  void advance();
  // Whether it has yet to finish reading the object.
  bool needs(ObjectId object) const;
  // Returns once no worker reads any object. Too late once it is finishing.
  void abandon();

  Status status() const { return status_; }
  bool is_over() const { return status_ >= Status::Done; }
  const SqlError& failure() const { return *failure_; }
  FileName name() const { return name_; }
  Position position() const { return at_; }
  // Once it is done: the history that it needs, and how much of the log after it.
  const NamedFiles& files() const;
  uint64_t log_bytes() const { return log_bytes_; }

 private:
  struct Output;

  void write(PutBytes put, std::function<void()> then = nullptr);
  void write_part(const ObjectPtr& object, decltype(saved::Part::body) body);
  void capture_channel(const ObjectPtr& object);
  void capture_query(const ObjectPtr& object);
  void let_go(const ObjectPtr& object);
  void scan_contents();
  void finish();
  void end(Status status);

  Runtime& runtime_;
  const Log& log_;
  FileName name_;
  Position at_;
  std::shared_ptr<Output> output_;
  Status status_ = Status::Capturing;
  std::optional<SqlError> failure_;
  std::map<const Object*, uint64_t> places_;  // in the header's list
  std::vector<ObjectPtr> uncaptured_;
  std::set<ObjectPtr> held_;
  std::deque<ObjectPtr> scanned_;
  size_t unwritten_parts_ = 0;
  std::optional<Position> awaited_;  // the log must be synced through it first
  uint64_t log_bytes_ = 0;
};

}  // namespace weir
