#include "storage/data_folder.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "common/limits.h"

namespace weir {
namespace {

constexpr std::array<std::string_view, 4> kPrefixes = {"log-", "checkpoint-", "created-", "history-"};
constexpr std::string_view kUnfinished = ".unfinished";
constexpr const char* kFormatFile = "format";
constexpr std::string_view kFormatPrefix = "Weir data, format ";

std::optional<uint64_t> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<FileName> FileName::parse(std::string_view text) {
  for (size_t kind = 0; kind < kPrefixes.size(); ++kind) {
    const FileName name{static_cast<FileKind>(kind), number_after(kPrefixes[kind], text).value_or(0)};
    if (name.text() == text) return name;
  }
  return std::nullopt;
}

std::string FileName::text() const {
  return fmt::format("{}{:012}", kPrefixes[static_cast<size_t>(kind)], number);
}

std::string unfinished_name(const std::string& name) { return fmt::format("{}{}", name, kUnfinished); }

void write_format_file(Folder& folder) {
  const std::unique_ptr<File> file = folder.create(unfinished_name(kFormatFile));
  file->write(0, fmt::format("{}{}\n", kFormatPrefix, kFormatVersion));
  file->sync();
  folder.rename(unfinished_name(kFormatFile), kFormatFile);
  folder.sync();
}

DataFolder::DataFolder(Options options)
    : options_(std::move(options)), files_(options_.file_system->open_folder(options_.path)) {
  check_format();
  for (const std::string& name : files_->list()) {
    if (name.ends_with(kUnfinished) && FileName::parse(name.substr(0, name.size() - kUnfinished.size())))
      files_->remove(name);
  }
  // A process that was killed may have left names that only the system's cache knows.
  files_->sync();
  for (std::unique_ptr<Worker>& worker : workers_) worker = options_.file_system->start_worker();
}

uint64_t DataFolder::format() const {
  std::string text(64, '\0');
  text.resize(files_->open(kFormatFile)->read(0, text));
  if (const std::optional<uint64_t> version = number_after(kFormatPrefix, text); version > 0) return *version;
  throw SqlError(sqlstate::kDataCorrupted, "\"{}\" is damaged at offset 0",
                 (options_.path / kFormatFile).string())
      .with_hint(fmt::format("It holds one line, such as \"{}{}\".", kFormatPrefix, kFormatVersion));
}

void DataFolder::check_format() const {
  const std::vector<std::string> names = files_->list();
  const std::string path = options_.path / kFormatFile;
  if (std::ranges::count(names, kFormatFile) == 0) {
    if (std::ranges::none_of(names,
                             [](const std::string& name) { return FileName::parse(name).has_value(); }))
      return write_format_file(*files_);
    throw SqlError(sqlstate::kDataCorrupted, "\"{}\" is missing", path)
        .with_hint("A backup that was cut short has no such file. Use one that was finished.");
  }
  if (const uint64_t version = format(); version > kFormatVersion) {
    throw SqlError(sqlstate::kNotSupported, "\"{}\" names format {} at offset {}, which is newer than {}",
                   path, version, kFormatPrefix.size(), kFormatVersion)
        .with_hint("Open it with the version of Weir that wrote it, or a later one.");
  }
}

std::vector<uint64_t> DataFolder::numbers_of(FileKind kind) const {
  std::vector<uint64_t> numbers;
  for (const std::string& text : files_->list()) {
    if (const auto name = FileName::parse(text); name && name->kind == kind) numbers.push_back(name->number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool DataFolder::is_nearly_full() const {
  constexpr uint64_t kSparedBytes = 16 * limits::kMiB;
  return files_->free_bytes() < kSparedBytes;
}

void DataFolder::spare_room_for_log() const {
  if (!is_nearly_full()) return;
  throw SqlError(sqlstate::kDiskFull, "the disk of \"{}\" is full", options_.path.string())
      .with_hint("Free some space on it.");
}

void DataFolder::run(Duty duty, std::function<void()> job, std::function<void(const Outcome&)> then) {
  const std::unique_ptr<Worker>& worker = workers_[static_cast<size_t>(duty)];
  if (!worker || failure_) return;
  worker->post([this, job = std::move(job), then = std::move(then)]() mutable {
    Outcome outcome;
    bool is_fatal = false;
    try {
      std::exchange(job, nullptr)();
    } catch (const SyncFailure& error) {
      outcome = error;
      is_fatal = true;
    } catch (...) {
      outcome = current_error();
    }
    {
      const std::scoped_lock lock(mutex_);
      news_.emplace_back([this, then = std::move(then), outcome, is_fatal] {
        if (is_fatal) fail(*outcome);
        if (!failure_) then(outcome);
      });
    }
    if (!has_news_.exchange(true)) options_.wake();
  });
}

void DataFolder::remove_later(FileName name) {
  run(
      Duty::Housekeeping, [this, name] { files_->remove(name.text()); },
      [this](const Outcome& error) {
        if (error) report(error->message);
      });
}

void DataFolder::take_news() {
  if (!has_news_ || !has_news_.exchange(false)) return;
  std::unique_lock lock(mutex_);
  const std::vector<std::function<void()>> news = std::exchange(news_, {});
  lock.unlock();
  for (const std::function<void()>& tell : news) tell();
}

void DataFolder::finish_jobs() {
  for (const std::unique_ptr<Worker>& worker : workers_) worker->finish();
}

void DataFolder::fail(const SqlError& error) {
  if (!failure_) failure_ = error;
}

}  // namespace weir
