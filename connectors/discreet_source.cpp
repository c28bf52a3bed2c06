#include "connectors/discreet_source.h"

namespace weir {
namespace {

template <class Act>
auto discreetly(const Secrets& secrets, const Act& act) {
  try {
    return act();
  } catch (const std::exception&) {
    throw secrets.hide(current_error());
  }
}

class DiscreetReader final : public SourceReader {
 public:
  DiscreetReader(std::unique_ptr<SourceReader> reader, Secrets secrets)
      : reader_(std::move(reader)), secrets_(std::move(secrets)) {}

  std::optional<Decoded> read(size_t max_rows, int64_t now) override {
    std::optional<Decoded> decoded = discreetly(secrets_, [&] { return reader_->read(max_rows, now); });
    if (decoded) hide_secrets(*decoded, secrets_);
    return decoded;
  }

  int64_t next_due() const override { return reader_->next_due(); }
  std::shared_ptr<InputChunk> hand_out_chunk(size_t most_ahead, size_t max_rows) override {
    return reader_->hand_out_chunk(most_ahead, max_rows);
  }
  std::optional<double> share_read() const override { return reader_->share_read(); }

  std::vector<Notice> notices() const override {
    std::vector<Notice> notices = reader_->notices();
    for (Notice& notice : notices) notice = secrets_.hide(std::move(notice));
    return notices;
  }

 private:
  std::unique_ptr<SourceReader> reader_;
  Secrets secrets_;
};

class DiscreetSource final : public Source {
 public:
  DiscreetSource(std::unique_ptr<Source> source, Secrets secrets)
      : source_(std::move(source)), secrets_(std::move(secrets)) {}

  bool is_live() const override { return false; }
  bool is_finite() const override { return true; }

  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    return std::make_unique<DiscreetReader>(discreetly(secrets_, [&] { return source_->open(needed); }),
                                            secrets_);
  }

  std::string fingerprint() const override {
    return secrets_.hide(discreetly(secrets_, [&] { return source_->fingerprint(); }));
  }

 private:
  std::unique_ptr<Source> source_;
  Secrets secrets_;
};

}  // namespace

std::unique_ptr<Source> discreet_source(std::unique_ptr<Source> source, Secrets secrets) {
  return std::make_unique<DiscreetSource>(std::move(source), std::move(secrets));
}

void hide_secrets(Decoded& decoded, const Secrets& secrets) {
  if (secrets.empty()) return;
  for (std::string& origin : decoded.origins) origin = secrets.hide(std::move(origin));
  for (BadRow& bad : decoded.bad_rows) bad.error = secrets.hide(std::move(bad.error));
}

}  // namespace weir
