#include "common/strings.h"
#include "engine/connectors/output_sink.h"
#include "engine/machine/object_options.h"
#include "engine/statements/commit.h"
#include "engine/statements/drafts.h"
#include "engine/statements/loading.h"
#include "engine/statements/replacement.h"
#include "engine/statements/row_stream.h"
#include "engine/statements/writing.h"

// CREATE of anything but a role, and COMMENT.
namespace weir {
namespace {

// CREATE of a stream, table, view or sink.
class Creation {
 public:
  Creation(Execution& execution, const ast::Create& create, const std::string& text)
      : execution_(execution), runtime_(execution.runtime), create_(create), text_(text) {}

  Job<std::string> run() {
    std::string tag = "CREATE " + ascii_upper(kind_name(create_.kind));
    execution_.session.check_writable(tag);
    const bool is_table_as = create_.query && create_.kind == ObjectKind::Table;
    const bool runs_query = create_.query && create_.kind != ObjectKind::View && !is_table_as;
    // Rows that came before it are to be its history.
    if (runs_query && execution_.session.transaction.has_writes()) execution_.commit_implicit_writes();
    const EditCatalog edit = [this](Definer& definer) { describe(definer); };
    co_await change_catalog(execution_, edit);
    if (is_table_as) tag += " AS";
    if (!made_.info || create_.kind == ObjectKind::View) co_return tag;

    if (runs_query) {
      co_await start_draft(execution_, made_);
    } else {
      const std::optional<size_t> rows = co_await start_base_object();
      if (rows) tag = fmt::format("SELECT {}", *rows);
    }
    if (runs_query || (source_ && source_->source->is_live())) co_await commit_statement(execution_);
    co_return tag;
  }

 private:
  void describe(Definer& definer) {
    made_ = {};
    std::vector<Option> given = create_.options;
    secrets_ = names_connector(given) ? Secrets(given) : Secrets();
    OptionReader options(given);
    try {
      std::optional<NewObject> object = define(definer, create_, text_, options);
      if (!object) return;
      if (names_connector(given)) execution_.session.privileges.require_superuser("a connector");
      if (is_there_already(*object)) {
        definer.notify(
            Notice(sqlstate::kNotice, "\"{}\" has that definition already, skipping", object->info.name));
        return;
      }
      secrets_.require_set();
      runtime_.check_disk_room();
      refuse_zero_memory_limit(given);
      if (object->info.as<QueryInfo>()) describe_query(definer, *object, options);
      if (!create_.query) describe_connector(definer.context, object->info, options);
      check_options(runtime_, object->info, options);
      options.refuse_unknown();
      made_.info = definer.catalog.put(std::move(object->info));
      if (object->replaced) follow_replacement(definer, *object->replaced);
      if (create_.kind == ObjectKind::Table) rows_ = std::move(object->plan);
      if (rows_) commit_writes_for(execution_, *rows_);
    } catch (SqlError& error) {
      if (error.code == sqlstate::kDependentObjects) error.offset = create_.name.offset;
      error = secrets_.hide(std::move(error));
      throw;
    }
  }

  bool is_there_already(const NewObject& object) const {
    if (!changes_nothing(object)) return false;
    if (!object.replaced->as<QueryInfo>()) return true;
    const ObjectPtr old = execution_.session.transaction.object_of(*object.replaced);
    return !is_broken(*old) && !old->query->is_finished();
  }

  void describe_connector(PlanContext& context, ObjectInfo& info, OptionReader& options) {
    source_ = bind_source(runtime_, info, plan_completion(context, info), options, secrets_, false);
    const Source* source = source_->source.get();
    if (!source) return source_.reset();
    if (!info.is_stream && source->is_live() && !dynamic_cast<const FeedSource*>(source)) {
      throw SqlError(sqlstate::kNotSupported, "a table cannot follow a generator that is live")
          .with_hint("Use CREATE STREAM for a source that goes on.");
    }
    // A table that is loaded from a file has no more to do with it.
    if (info.is_stream || source->is_live()) describe_source(context, info, source->is_live());
  }

  void describe_query(Definer& definer, NewObject& object, OptionReader& options) {
    ObjectInfo& info = object.info;
    info.as<QueryInfo>()->defined_at = runtime_.last_position;
    options.choice("start", {"beginning", "now", "retained"});
    if (info.kind == ObjectKind::Sink) {
      open_sink(info, options);
      describe_sink(info, *object.plan,
                    made_.destination ? made_.destination->shape.key : std::vector<size_t>());
    }
    for (Notice& notice : plan::unbounded_state_notices(*object.plan)) definer.notify(std::move(notice));
  }

  void open_sink(const ObjectInfo& sink, OptionReader& options) {
    std::vector<std::string> names = sink_connectors();
    names.insert(names.end(), {"stdout", "blackhole"});
    if (runtime_.connector_host) names.push_back(runtime_.connector_host->name());
    const std::optional<std::string> connector = options.choice("connector", names);
    if (!connector)
      throw options.invalid("connector",
                            fmt::format("Say where the rows go. It is one of: {}.", join(names, ", ")));
    if (connector == "blackhole") return;
    if (connector != "stdout") {
      made_.destination = destination_for(runtime_, sink, options, secrets_, false);
      return require_distinct_names(sink.schema(), made_.destination->shape.has_diffs);
    }
    require_distinct_names(sink.schema(), !sink.is_stream);
    if (!runtime_.standard_output) {
      throw options.invalid("connector",
                            "Only a shell that has no server has a standard output. Use SUBSCRIBE, or "
                            "COPY (SUBSCRIBE ...) TO STDOUT.");
    }
    made_.output = make_output_sink(sink, options, runtime_);
  }

  // Gives the number of rows, for CREATE TABLE AS.
  Job<std::optional<size_t>> start_base_object() {
    Transaction& transaction = execution_.session.transaction;
    const auto draft = std::make_shared<Object>(runtime_, made_.info);
    transaction.add_draft(draft);
    if (made_.info->has_connector) draft->source = source_;
    if (source_ && source_->source->is_live()) {
      co_await connect_source(execution_, draft);
    } else if (source_ && !made_.info->is_stream) {
      co_await load_table(execution_, draft, *source_);
    }
    if (!rows_) co_return std::nullopt;
    const Rows rows = co_await collect_rows(execution_, *rows_);
    transaction.write(draft, made_.info, std::nullopt, rows);
    co_return rows.count;
  }

  Execution& execution_;
  Runtime& runtime_;
  const ast::Create& create_;
  const std::string& text_;
  Secrets secrets_;
  NewQuery made_;  // with no info if the statement does nothing
  std::optional<BoundSource> source_;
  std::optional<plan::Plan> rows_;  // of CREATE TABLE AS
};

Job<std::string> run_create(Execution& execution, const ast::Create& create, const std::string& text) {
  Creation creation(execution, create, text);
  co_return co_await creation.run();
}

// For an object that holds nothing.
template <class... Statement>
Command create_command(Execution& execution, std::string tag, const Statement&... statement) {
  return definition_command(execution, std::move(tag), [&](Definer& definer) {
    execution.runtime.check_disk_room();
    define(definer, statement...);
  });
}

}  // namespace

Command plan_command(Execution& execution, const ast::Create& create, const std::string& text) {
  return {std::nullopt, run_create(execution, create, text)};
}

Command plan_command(Execution& execution, const ast::CreateFunction& create, const std::string& text) {
  return create_command(execution, "CREATE FUNCTION", create, text);
}

Command plan_command(Execution& execution, const ast::CreateIndex& create, const std::string& text) {
  return create_command(execution, "CREATE INDEX", create, text);
}

Command plan_command(Execution& execution, const ast::CreateSchema& create) {
  return create_command(execution, "CREATE SCHEMA", create);
}

Command plan_command(Execution& execution, const ast::Comment& given) {
  return definition_command(execution, "COMMENT", [&](Definer& definer) { comment(definer, given); });
}

}  // namespace weir
