#include "engine/statements/checkpoint.h"

#include "engine/durability/backup.h"

// CHECKPOINT and BACKUP.
namespace weir {
namespace {

// With no --file-root to keep to, it may go anywhere, and a relative path starts where the server can write.
std::filesystem::path backup_path(const Database& database, const std::string& given) {
  if (database.runtime.has_file_access) return database.runtime.files.resolve_new(given);
  return FileAccess::unrestricted().resolve_new(database.folder->path() / "backups" / given);
}

Job<> back_up(Execution& execution, const ast::Name& folder) {
  Database& database = execution.database;
  std::optional<Backup> backup;
  std::filesystem::path path;
  try {
    if (!database.durability) {
      throw SqlError(sqlstate::kNotInPrerequisiteState,
                     "there is nothing on disk to back up: all is held in memory")
          .with_hint("Start Weir with --data.");
    }
    path = backup_path(database, folder.text);
    backup.emplace(*database.folder, path);
  } catch (SqlError& error) {
    throw std::move(error).at(folder.offset);
  }
  const std::shared_ptr<const Checkpoint> checkpoint = co_await take_checkpoint(execution);
  backup->start(*checkpoint);
  while (!backup->is_done()) co_await execution.await_progress();
  if (path != folder.text)
    execution.session.notify(Notice(sqlstate::kNotice, "the backup is in \"{}\"", path.string()));
}

Job<std::string> run_checkpoint(Execution& execution, const ast::Checkpoint& statement) {
  const std::string tag = statement.backup ? "BACKUP" : "CHECKPOINT";
  execution.session.privileges.require_superuser(tag);
  execution.session.commit_implicit_writes();
  if (statement.backup) {
    co_await back_up(execution, *statement.backup);
  } else if (execution.database.durability) {
    const std::shared_ptr<const Checkpoint> done = co_await take_checkpoint(execution);
  } else {
    execution.session.notify(Notice(sqlstate::kNotice, "nothing is saved, since all is held in memory"));
  }
  co_return tag;
}

}  // namespace

Job<std::shared_ptr<const Checkpoint>> take_checkpoint(Execution& execution) {
  while (true) {
    while (!execution.database.durability->is_free()) co_await execution.await_progress();
    const std::shared_ptr<const Checkpoint> checkpoint = execution.database.durability->start_checkpoint();
    while (!checkpoint->is_over()) co_await execution.await_progress();
    if (checkpoint->status() == Checkpoint::Status::Failed) throw SqlError(checkpoint->failure());
    if (checkpoint->status() == Checkpoint::Status::Done) co_return checkpoint;
  }
}

Command plan_command(Execution& execution, const ast::Checkpoint& checkpoint) {
  return {std::nullopt, run_checkpoint(execution, checkpoint)};
}

}  // namespace weir
