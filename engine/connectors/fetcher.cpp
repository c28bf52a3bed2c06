#include "engine/connectors/fetcher.h"

namespace weir {
namespace {

class FeedThread final : public ConnectorThread {
 public:
  FeedThread(std::shared_ptr<const FeedSource> source, size_t max_rows, const saved::SourceState& state,
             std::function<void()> wake)
      : ConnectorThread(std::move(wake)),
        source_(std::move(source)),
        max_rows_(max_rows),
        position_(state.position),
        is_reset_(state.is_reset) {}

  std::optional<Fetched> next() { return take(fetched_); }

 private:
  bool has_work() const override {
    constexpr size_t kMostAhead = 5;
    return fetched_.size() < kMostAhead;
  }

  void work() override {
    if (!feed_) feed_ = source_->connect({*this, position_, is_reset_});
    Fetched fetched = feed_->fetch(max_rows_);
    recover();
    position_ = fetched.position;
    is_reset_ = false;
    send(fetched_, std::move(fetched));
  }

  void disconnect() override { feed_.reset(); }

  std::shared_ptr<const FeedSource> source_;
  std::unique_ptr<Feed> feed_;
  size_t max_rows_;
  std::string position_;
  bool is_reset_;
  std::deque<Fetched> fetched_;
};

class FeedFetcher final : public Fetcher {
 public:
  explicit FeedFetcher(std::shared_ptr<FeedThread> thread) : thread_(std::move(thread)) {}
  FeedFetcher(const FeedFetcher&) = delete;
  FeedFetcher& operator=(const FeedFetcher&) = delete;
  ~FeedFetcher() override { thread_->close(); }

  std::optional<Fetched> next(saved::SourceState& state) override {
    std::optional<Fetched> fetched = thread_->next();
    if (!fetched) return std::nullopt;
    state.position = fetched->position;
    state.is_reset = false;
    return fetched;
  }
  std::optional<SqlError> trouble() const override { return thread_->trouble(); }
  bool take_news() override { return thread_->take_news(); }

 private:
  std::shared_ptr<FeedThread> thread_;
};

class GeneratorFetcher final : public Fetcher {
 public:
  GeneratorFetcher(Runtime& runtime, std::unique_ptr<SourceReader> reader, std::function<void()> wake)
      : runtime_(runtime), reader_(std::move(reader)), alarm_(runtime.alarms, std::move(wake)) {}

  std::optional<Fetched> next(saved::SourceState& state) override {
    std::optional<Decoded> decoded = reader_->read(runtime_.batch_rows(), runtime_.now());
    has_ended_ = !decoded;
    if (decoded && decoded->is_empty()) alarm_.set(reader_->next_due());
    if (!decoded || decoded->is_empty()) return std::nullopt;
    state.offset = reader_->offset();
    return Fetched{std::move(*decoded)};
  }
  bool has_ended() const override { return has_ended_; }

 private:
  Runtime& runtime_;
  std::unique_ptr<SourceReader> reader_;
  Alarm alarm_;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Fetcher> start_fetching(Runtime& runtime, ConnectorThreads& threads,
                                        const std::shared_ptr<const Source>& source, size_t columns,
                                        const saved::SourceState& state, std::function<void()> wake) {
  if (auto feed = std::dynamic_pointer_cast<const FeedSource>(source)) {
    const auto thread =
        std::make_shared<FeedThread>(std::move(feed), runtime.batch_rows(), state, std::move(wake));
    threads.start(thread);
    return std::make_unique<FeedFetcher>(thread);
  }
  std::unique_ptr<SourceReader> reader = source->open(std::vector<bool>(columns, true));
  reader->seek(state.offset);
  return std::make_unique<GeneratorFetcher>(runtime, std::move(reader), std::move(wake));
}

}  // namespace weir
