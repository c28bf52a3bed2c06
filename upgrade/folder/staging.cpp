#include "upgrade/folder/staging.h"

#include <algorithm>

namespace weir::format1 {
namespace {

constexpr std::string_view kStagedSuffix = ".upgraded";

std::string staged_name(FileName name) { return fmt::format("{}{}", name.text(), kStagedSuffix); }

std::vector<FileName> staged_files(Folder& files) {
  std::vector<FileName> names;
  for (const std::string& text : files.list()) {
    if (!text.ends_with(kStagedSuffix)) continue;
    if (const auto name = FileName::parse(text.substr(0, text.size() - kStagedSuffix.size())))
      names.push_back(*name);
  }
  return names;
}

void remove_old_files(Folder& files) {
  for (const std::string& text : files.list()) {
    if (const auto name = FileName::parse(text); name && name->kind != FileKind::History) files.remove(text);
  }
  files.sync();
}

}  // namespace

StagedFile::StagedFile(const DataFolder& folder, FileName name)
    : kind_(name.kind), writer_(folder.files().create(staged_name(name)), name.kind, folder.new_salt()) {}

void StagedFile::finish() {
  writer_.add_mark(kind_ == FileKind::Log ? FrameKind::Seal : FrameKind::End);
  writer_.flush();
  writer_.file().sync();
}

void remove_staged_files(const DataFolder& folder) {
  for (const FileName name : staged_files(folder.files())) folder.files().remove(staged_name(name));
}

void switch_format(const DataFolder& folder) {
  folder.files().sync();
  write_format_file(folder.files());
}

void install_staged_files(const DataFolder& folder) {
  Folder& files = folder.files();
  std::vector<FileName> staged = staged_files(files);
  if (staged.empty()) return;
  // The checkpoint is renamed first. So while it is staged, every file under a plain name is an old one.
  const auto checkpoint = std::ranges::find(staged, FileKind::Checkpoint, &FileName::kind);
  if (checkpoint != staged.end()) {
    remove_old_files(files);
    files.rename(staged_name(*checkpoint), checkpoint->text());
    files.sync();
    staged.erase(checkpoint);
  }
  for (const FileName name : staged) files.rename(staged_name(name), name.text());
  files.sync();
}

}  // namespace weir::format1
