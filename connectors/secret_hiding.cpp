#include "connectors/secret_hiding.h"

namespace weir {
namespace {

void hide_in(std::vector<BadRow>& bad_rows, const Secrets& secrets) {
  for (BadRow& bad : bad_rows) bad.error = secrets.hide(std::move(bad.error));
}

void hide_in(std::vector<std::string>& texts, const Secrets& secrets) {
  for (std::string& text : texts) text = secrets.hide(std::move(text));
}

void hide_in(Decoded& decoded, const Secrets& secrets) {
  hide_in(decoded.origins, secrets);
  hide_in(decoded.bad_rows, secrets);
}

class HidingSupervisor final : public Supervisor {
 public:
  HidingSupervisor(Supervisor& inner, const Secrets& secrets) : inner_(inner), secrets_(secrets) {}

  bool is_closed() const override { return inner_.is_closed(); }
  void pause(std::chrono::milliseconds time) override { inner_.pause(time); }
  void report(const SqlError& trouble) override { inner_.report(secrets_.hide(trouble)); }
  void back_off(const SqlError& trouble, std::chrono::milliseconds at_least) override {
    inner_.back_off(secrets_.hide(trouble), at_least);
  }
  void recover() override { inner_.recover(); }

 private:
  Supervisor& inner_;
  const Secrets& secrets_;
};

class HidingReader final : public SourceReader {
 public:
  HidingReader(std::unique_ptr<SourceReader> inner, Secrets secrets)
      : inner_(std::move(inner)), secrets_(std::move(secrets)) {}

  std::optional<Decoded> read(size_t max_rows, int64_t now) override {
    std::optional<Decoded> decoded = hiding_in_errors(secrets_, [&] { return inner_->read(max_rows, now); });
    if (decoded) hide_in(*decoded, secrets_);
    return decoded;
  }

  int64_t next_due() const override { return inner_->next_due(); }
  std::shared_ptr<InputChunk> hand_out_chunk(size_t most_ahead, size_t max_rows) override {
    return hiding_in_errors(secrets_, [&] { return inner_->hand_out_chunk(most_ahead, max_rows); });
  }
  int64_t offset() const override { return inner_->offset(); }
  void seek(int64_t offset) override { inner_->seek(offset); }
  std::optional<double> share_read() const override { return inner_->share_read(); }

  std::vector<Notice> notices() const override {
    std::vector<Notice> notices = inner_->notices();
    for (Notice& notice : notices) notice = secrets_.hide(std::move(notice));
    return notices;
  }

 private:
  std::unique_ptr<SourceReader> inner_;
  Secrets secrets_;
};

class HidingSource final : public Source {
 public:
  HidingSource(std::unique_ptr<Source> inner, Secrets secrets)
      : inner_(std::move(inner)), secrets_(std::move(secrets)) {}

  bool is_live() const override { return inner_->is_live(); }
  bool is_finite() const override { return inner_->is_finite(); }

  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    return std::make_unique<HidingReader>(hiding_in_errors(secrets_, [&] { return inner_->open(needed); }),
                                          secrets_);
  }

  std::string fingerprint() const override {
    return secrets_.hide(hiding_in_errors(secrets_, [&] { return inner_->fingerprint(); }));
  }

 private:
  std::unique_ptr<Source> inner_;
  Secrets secrets_;
};

class HidingFeed final : public Feed {
 public:
  HidingFeed(const FeedSource& source, const Start& start, const Secrets& secrets)
      : secrets_(secrets),
        supervisor_(start.supervisor, secrets),
        inner_(source.connect({supervisor_, start.position, start.is_reset})) {}

  Fetched fetch(size_t max_rows) override {
    Fetched fetched = hiding_in_errors(secrets_, [&] { return inner_->fetch(max_rows); });
    hide_in(fetched.decoded, secrets_);
    hide_in(fetched.losses, secrets_);
    if (fetched.rescan) hide_in(fetched.rescan->decoded, secrets_);
    return fetched;
  }

 private:
  const Secrets& secrets_;
  HidingSupervisor supervisor_;
  std::unique_ptr<Feed> inner_;
};

class HidingFeedSource final : public FeedSource {
 public:
  HidingFeedSource(std::unique_ptr<Source> inner, Secrets secrets)
      : inner_(std::move(inner)), secrets_(std::move(secrets)) {}

  std::unique_ptr<Feed> connect(const Feed::Start& start) const override {
    secrets_.require_set();
    const auto& source = dynamic_cast<const FeedSource&>(*inner_);
    return hiding_in_errors(secrets_, [&] { return std::make_unique<HidingFeed>(source, start, secrets_); });
  }

 private:
  std::unique_ptr<Source> inner_;
  Secrets secrets_;
};

class HidingWriter final : public SinkWriter {
 public:
  HidingWriter(const Sink& sink, const Start& start, const Secrets& secrets)
      : secrets_(secrets),
        supervisor_(start.supervisor, secrets),
        inner_(sink.connect({supervisor_, start.identity, start.step, start.mark, start.is_trial})) {}

  std::optional<int64_t> stored_step() const override { return inner_->stored_step(); }
  bool rechecks_stored_steps() const override { return inner_->rechecks_stored_steps(); }
  std::string mark() const override { return inner_->mark(); }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    std::vector<BadRow> refused = hiding_in_errors(secrets_, [&] { return inner_->write(steps); });
    hide_in(refused, secrets_);
    return refused;
  }

 private:
  const Secrets& secrets_;
  HidingSupervisor supervisor_;
  std::unique_ptr<SinkWriter> inner_;
};

class HidingSink final : public Sink {
 public:
  HidingSink(std::unique_ptr<Sink> inner, Secrets secrets)
      : inner_(std::move(inner)), secrets_(std::move(secrets)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    secrets_.require_set();
    return hiding_in_errors(secrets_,
                            [&] { return std::make_unique<HidingWriter>(*inner_, start, secrets_); });
  }
  bool sends_history() const override { return inner_->sends_history(); }
  size_t rows_at_once() const override { return inner_->rows_at_once(); }

 private:
  std::unique_ptr<Sink> inner_;
  Secrets secrets_;
};

}  // namespace

std::unique_ptr<Source> with_secrets_hidden(std::unique_ptr<Source> source, const Secrets& secrets) {
  if (dynamic_cast<const FeedSource*>(source.get()))
    return std::make_unique<HidingFeedSource>(std::move(source), secrets);
  return std::make_unique<HidingSource>(std::move(source), secrets);
}

std::unique_ptr<Sink> with_secrets_hidden(std::unique_ptr<Sink> sink, const Secrets& secrets) {
  return std::make_unique<HidingSink>(std::move(sink), secrets);
}

}  // namespace weir
