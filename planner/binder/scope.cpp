#include "planner/binder/scope.h"

#include <algorithm>

#include "common/strings.h"

namespace weir {
namespace {

bool is_in_schema(const Scope::Entry& entry, const std::string& schema) {
  return schema.empty() || entry.schema == schema || entry.schema.empty();
}

}  // namespace

void Scope::add_relation(const std::string& relation, const plan::Columns& columns) {
  for (const plan::Column& column : columns) add({relation, column.name, plan::Expr::of(column)});
}

void Scope::append(Scope other, SourceOffset offset) {
  // Hidden columns such as rowtime know no schema.
  std::map<std::string, std::string> schemas;
  for (const Entry& entry : other.entries_) schemas.emplace(entry.relation, entry.schema);
  for (const auto& named : schemas) {
    const auto clashes = [&](const Entry& entry) {
      return entry.relation == named.first && (named.second.empty() || entry.schema == named.second ||
                                               (entry.schema.empty() && !entry.hidden));
    };
    if (named.first.empty() || std::ranges::none_of(entries_, clashes)) continue;
    throw SqlError(sqlstate::kDuplicateAlias, "table name \"{}\" specified more than once", named.first)
        .at(offset)
        .with_hint("Give one of them another name with AS.");
  }
  std::ranges::move(other.entries_, std::back_inserter(entries_));
  event_values_.merge(other.event_values_);
}

const plan::Expr* Scope::event_value(const ast::Expr& expr) const {
  const auto found = event_values_.find(&expr);
  return found == event_values_.end() ? nullptr : &found->second;
}

const Scope::Entry* Scope::find(const std::string& qualifier, const std::string& name,
                                SourceOffset offset) const {
  return find("", qualifier, name, offset);
}

const Scope::Entry* Scope::find(const ast::Expr& column) const {
  return find(column.schema, column.qualifier, column.text, column.offset);
}

const Scope::Entry* Scope::find(const std::string& schema, const std::string& qualifier,
                                const std::string& name, SourceOffset offset) const {
  for (const bool hidden : {false, true}) {
    const Entry* found = nullptr;
    for (const Entry& entry : entries_) {
      if (entry.hidden != hidden || entry.name != name || !is_in_schema(entry, schema)) continue;
      if (qualifier.empty() ? entry.needs_qualifier || entry.is_shadowed : entry.relation != qualifier)
        continue;
      if (found && found->value != entry.value) {
        const bool can_qualify =
            found->relation != entry.relation && !found->relation.empty() && !entry.relation.empty();
        throw SqlError(sqlstate::kAmbiguousColumn, "column reference \"{}\" is ambiguous", name)
            .at(offset)
            .with_hint(can_qualify
                           ? fmt::format("Write {0}.{2} or {1}.{2}.", found->relation, entry.relation, name)
                           : "Give the columns, or their subqueries, different names with AS.");
      }
      found = &entry;
    }
    if (found) return found;
  }
  return nullptr;
}

Scope::Entry& Scope::get(const ast::Name& name) {
  const Entry* found = find("", name.text, name.offset);
  if (!found) throw not_found("", name.text, name.offset);
  return entries_[found - entries_.data()];
}

SqlError Scope::not_found(const std::string& qualifier, const std::string& name, SourceOffset offset) const {
  std::vector<std::string> relations;
  std::vector<std::string> names;
  for (const Scope* scope = this; scope; scope = scope->outer) {
    for (const Entry& entry : scope->entries_) {
      if (!entry.relation.empty()) relations.push_back(entry.relation);
      if (qualifier.empty() || entry.relation == qualifier) names.push_back(entry.name);
    }
  }
  if (!qualifier.empty() && names.empty()) {
    std::string hint = suggest(qualifier, relations);
    return SqlError(sqlstate::kUndefinedTable, "missing FROM-clause entry for table \"{}\"", qualifier)
        .at(offset)
        .with_hint(hint.empty() ? "Name it in FROM. If it has an alias there, use the alias." : hint);
  }
  std::string hint = suggest(name, names);
  if (hint.empty() && (name == "window_start" || name == "window_end"))
    hint =
        "A closing window, such as [TUMBLE 1 HOUR], has it. A query that reads its result has it only if it "
        "is selected.";
  if (hint.empty()) {
    constexpr size_t kMostListed = 20;
    const bool is_cut = names.size() > kMostListed;
    if (is_cut) names.resize(kMostListed);
    hint = names.empty()
               ? "No columns can be read here. Text is written in single quotes."
               : fmt::format("The columns here are: {}{}.", join(names, ", "), is_cut ? " and more" : "");
  }
  return SqlError(sqlstate::kUndefinedColumn, "column \"{}{}{}\" does not exist", qualifier,
                  qualifier.empty() ? "" : ".", name)
      .at(offset)
      .with_hint(hint);
}

std::vector<Scope::Entry> Scope::expand(const std::string& qualifier, SourceOffset offset,
                                        const std::string& schema) const {
  if (!qualifier.empty() && !has_relation(qualifier)) throw not_found(qualifier, "*", offset);
  std::vector<Entry> columns;
  std::ranges::copy_if(entries_, std::back_inserter(columns), [&](const Entry& entry) {
    return !entry.hidden && is_in_schema(entry, schema) &&
           (qualifier.empty() ? !entry.needs_qualifier : entry.relation == qualifier);
  });
  if (!schema.empty() && columns.empty()) throw not_found(schema + "." + qualifier, "*", offset);
  if (!qualifier.empty() && !columns.empty() && columns.front().schema != columns.back().schema) {
    throw SqlError(sqlstate::kAmbiguousAlias, "table reference \"{}\" is ambiguous", qualifier)
        .at(offset)
        .with_hint("Write its schema before it.");
  }
  for (Entry& column : columns) column.value.offset = offset;
  return columns;
}

void Scope::shadow(const std::string& name) {
  for (Entry& entry : entries_) entry.is_shadowed |= entry.name == name;
}

void Scope::merge_hidden(const std::string& name, const plan::Expr& value) {
  for (Entry& entry : entries_) {
    if (!entry.hidden || entry.name != name) continue;
    entry.value = value;
    entry.needs_qualifier = true;
  }
  add({.name = name, .value = value, .hidden = true});
}

bool Scope::has_relation(const std::string& relation) const {
  return std::ranges::find(entries_, relation, &Entry::relation) != entries_.end();
}

}  // namespace weir
