#include "planner/definitions/query_text.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/identifiers.h"
#include "common/text/sql_tokens.h"
#include "parser/parser.h"
#include "parser/plans/plans.h"
#include "planner/definitions/planning.h"
#include "planner/result.h"

// The plainest way is to put each new name where the old one stands. That can change what another name means,
// so each attempt is bound and compared. The last resort gives the query its old relations back, in WITH.
namespace weir::definitions {
namespace {

using Mention = NameUses::Mention;

// The stored columns that a query reads, in the order in which the binder meets them, and the objects.
std::vector<std::pair<ObjectId, ColumnNumber>> meaning_of(const NameUses& uses) {
  std::vector<std::pair<ObjectId, ColumnNumber>> meaning;
  for (const Mention& mention : uses.mentions) {
    if (mention.kind == Mention::Kind::Output) continue;
    const Binding* binding = mention.binding ? &uses.bindings[*mention.binding] : nullptr;
    const bool is_column = binding && mention.kind != Mention::Kind::Object;
    meaning.emplace_back(binding ? binding->object : 0,
                         is_column ? binding->columns[mention.column].number : 0);
  }
  return meaning;
}

Schema result_of(Planning& planning, const ObjectInfo& object) {
  return RelationInfo{.columns = result_columns(object.create(), planning.plan(object))}.schema();
}

class QueryRestater {
 public:
  QueryRestater(const Names& names, Functions& functions, const ObjectInfo& object)
      : names_(names), functions_(functions), object_(object), create_(object.create()) {}

  std::optional<TextEdits> run() {
    const TextEdits unchanged(object_.definition);
    const auto is_as_it_was = [&](const Binding& binding) {
      return is_found(binding) && !has_other_columns(binding);
    };
    if (std::ranges::all_of(object_.bindings, is_as_it_was)) return unchanged;
    Planning planning(names_.catalog(), functions_, object_);
    result_ = result_of(planning, object_);
    uses_ = std::move(planning.uses);
    if (means_the_same(unchanged, true)) return unchanged;
    if (!create_.plan.node_ids.empty()) return checked(as_plan());
    for (const bool qualifies : {false, true}) {
      if (TextEdits edits = with_new_names(qualifies); means_the_same(edits, true)) return edits;
    }
    return create_.query_text.empty() ? std::nullopt : checked(with_old_relations());
  }

 private:
  InfoPtr object_of(const Binding& binding) const { return names_.catalog().find(binding.object); }
  bool is_found(const Binding& binding) const {
    return finds(names_, functions_, {binding.schema, binding.name}, *object_of(binding));
  }
  bool has_other_columns(const Binding& binding) const {
    const auto is_same = [](const BoundColumn& was, const ColumnInfo& is) {
      return was.number == is.number && was.name == is.name;
    };
    const InfoPtr object = object_of(binding);
    return object->kind != ObjectKind::Function &&
           !std::ranges::equal(binding.columns, object->columns, is_same);
  }
  std::string present_name(const Mention& column) const {
    if (!column.binding) return column.name;
    const Binding& binding = uses_.bindings[*column.binding];
    const InfoPtr object = object_of(binding);
    return object->columns[*object->find_column(binding.columns[column.column].number)].name;
  }
  // What a relation that has no alias is called once its name has been replaced.
  std::string present_relation(const std::string& relation) const {
    const auto binding = std::ranges::find(uses_.bindings, relation, &Binding::name);
    return quote_name_if_needed(binding == uses_.bindings.end() ? relation : object_of(*binding)->own_name);
  }

  bool means_the_same(const TextEdits& edits, bool compares_mentions) const {
    try {
      ObjectInfo restated = object_;
      restated.definition = edits.result();
      Planning planning(names_.catalog(), functions_, restated);
      planning.bind_anew(names_);
      const Schema result = result_of(planning, restated);
      return result == result_ && (!compares_mentions || meaning_of(planning.uses) == meaning_of(uses_));
    } catch (const SqlError&) {
      return false;
    }
  }
  std::optional<TextEdits> checked(TextEdits edits) const {
    return means_the_same(edits, false) ? std::optional(std::move(edits)) : std::nullopt;
  }

  TextEdits with_new_names(bool qualifies) const {
    TextEdits edits(object_.definition);
    std::set<std::string> old_names;  // of the columns that have others
    std::map<SourceOffset, std::vector<Mention>> stars;
    for (const Mention& mention : uses_.mentions) {
      if (mention.kind == Mention::Kind::Object) {
        const Binding& binding = uses_.bindings[*mention.binding];
        if (is_found(binding)) continue;
        edits.replace_name_at(mention.offset, shortest_name(names_, functions_, *object_of(binding)));
      } else if (mention.kind == Mention::Kind::Column) {
        if (present_name(mention) != mention.name) old_names.insert(mention.name);
        rename_column(edits, mention, qualifies);
      } else if (mention.kind == Mention::Kind::Star) {
        // A WITH query is bound at each of its uses.
        const auto is_same = [&](const Mention& other) {
          return other.relation == mention.relation && other.name == mention.name;
        };
        if (std::ranges::none_of(stars[mention.offset], is_same)) stars[mention.offset].push_back(mention);
      }
    }
    for (const auto& [offset, columns] : stars) restate_star(edits, offset, columns, qualifies);
    keep_output_names(edits, std::move(old_names));
    return edits;
  }

  // Gives an alias to each item of a select list that is named after one of these, or after a renamed
  // function.
  void keep_output_names(TextEdits& edits, std::set<std::string> old_names) const {
    for (const Binding& binding : uses_.bindings) {
      const InfoPtr object = object_of(binding);
      if (object->kind == ObjectKind::Function && binding.name != object->own_name)
        old_names.insert(binding.name.substr(0, binding.name.rfind('(')));
    }
    for (const Mention& mention : uses_.mentions) {
      if (mention.kind == Mention::Kind::Output && old_names.contains(mention.name))
        edits.insert(mention.offset, " AS " + quote_name_if_needed(mention.name));
    }
  }

  // `parts` are those of a column or a *.
  void rename_qualifier(TextEdits& edits, const std::vector<TextEdits::Span>& parts,
                        const std::string& relation) const {
    const auto binding = std::ranges::find(uses_.bindings, relation, &Binding::name);
    if (parts.size() < 2 || binding == uses_.bindings.end() || is_found(*binding)) return;
    edits.replace({parts[0].begin, parts[parts.size() - 2].end},
                  parts.size() > 2 ? qualified_name(names_.catalog(), *object_of(*binding))
                                   : present_relation(relation));
  }

  void rename_column(TextEdits& edits, const Mention& column, bool qualifies) const {
    const std::vector<TextEdits::Span> parts = edits.name_at(column.offset);
    rename_qualifier(edits, parts, column.relation);
    const bool adds_qualifier = qualifies && parts.size() == 1 && !column.relation.empty();
    if (!adds_qualifier && present_name(column) == column.name) return;
    edits.replace(parts.back(), (adds_qualifier ? present_relation(column.relation) + "." : "") +
                                    quote_name_if_needed(present_name(column)));
  }

  void restate_star(TextEdits& edits, SourceOffset offset, const std::vector<Mention>& columns,
                    bool qualifies) const {
    const std::vector<TextEdits::Span> parts = edits.name_at(offset);
    const auto has_changed = [&](const Mention& column) {
      return column.binding && has_other_columns(uses_.bindings[*column.binding]);
    };
    if (std::ranges::none_of(columns, has_changed))
      return rename_qualifier(edits, parts, columns[0].relation);
    std::vector<std::string> items;
    for (const Mention& column : columns) {
      const std::string name = present_name(column);
      items.push_back((qualifies && !column.relation.empty() ? present_relation(column.relation) + "." : "") +
                      quote_name_if_needed(name) +
                      (name == column.name ? "" : " AS " + quote_name_if_needed(column.name)));
    }
    if (edits.text_of(parts.back()) == "*")
      return edits.replace({offset, parts.back().end}, join(items, ", "));
    // A Siddhi query with no select list.
    const size_t insert = ascii_lower(object_.definition).rfind("insert", create_.name.offset);
    if (insert != std::string::npos) edits.insert(insert, fmt::format("select {} ", join(items, ", ")));
  }

  bool needs_old_relation(const Binding& binding) const {
    return !binding.columns.empty() && (!is_found(binding) || has_other_columns(binding));
  }

  // A query that gives a relation's columns under the names that they had.
  std::string old_relation(const Binding& binding) const {
    const InfoPtr object = object_of(binding);
    std::vector<std::string> items;
    for (const BoundColumn& was : binding.columns) {
      const std::optional<size_t> ordinal = object->find_column(was.number);
      if (!ordinal || (object->columns[*ordinal].hidden && !was.is_used)) continue;
      const std::string& name = object->columns[*ordinal].name;
      items.push_back(quote_name_if_needed(name) +
                      (name == was.name ? "" : " AS " + quote_name_if_needed(was.name)));
    }
    return fmt::format("SELECT {} FROM {}", items.empty() ? "NULL" : join(items, ", "),
                       qualified_name(names_.catalog(), *object));
  }

  TextEdits with_old_relations() const {
    TextEdits edits(object_.definition);
    for (const Mention& mention : uses_.mentions) {
      if (mention.kind != Mention::Kind::Object) continue;
      const Binding& binding = uses_.bindings[*mention.binding];
      if (needs_old_relation(binding)) {
        edits.replace_name_at(mention.offset, quote_name_if_needed(binding.name));
      } else if (!is_found(binding)) {
        edits.replace_name_at(mention.offset, qualified_name(names_.catalog(), *object_of(binding)));
      }
    }
    keep_output_names(edits, {});
    std::vector<std::string> tables;
    for (const Binding& binding : uses_.bindings) {
      if (needs_old_relation(binding))
        tables.push_back(
            fmt::format("{} AS ({})", quote_name_if_needed(binding.name), old_relation(binding)));
    }
    if (tables.empty()) return edits;
    const size_t start = object_.definition.rfind(create_.query_text);
    if (const std::string_view first = sql_tokens(create_.query_text)[0];
        equals_ignoring_case(first, "with")) {
      edits.insert(start + first.size(), fmt::format(" {},", join(tables, ", ")));
    } else {
      edits.insert(start, fmt::format("WITH {} ", join(tables, ", ")));
    }
    return edits;
  }

  // The same, for a query that was given AS PLAN.
  TextEdits as_plan() const {
    ast::Query query = *create_.query;
    for (const Binding& binding : uses_.bindings) {
      if (needs_old_relation(binding))
        query.with.insert(query.with.begin(), {{binding.name}, {}, parse_query(old_relation(binding))});
    }
    PlanSpelling spelling;
    spelling.relation = [&](ast::ObjectName name) {
      for (const Binding& binding : uses_.bindings) {
        const bool is_it = name.offset >= ast::PlanSource::kFirstNode && binding.schema == name.schema &&
                           binding.name == name.name;
        if (is_it && needs_old_relation(binding)) name.schema.clear();
      }
      return name;
    };
    spelling.function = [&](const std::string& name) {
      for (const Binding& binding : uses_.bindings) {
        if (as_written({binding.schema, binding.name}) != function_name(name) || is_found(binding)) continue;
        const InfoPtr function = object_of(binding);
        return names_.catalog().find(function->schema_id)->own_name + "." + bare_name(*function);
      }
      return name;
    };
    ast::Create planned = create_;
    planned.column_aliases.clear();
    for (const Field& field : result_) planned.column_aliases.push_back({field.name});
    planned.query = std::make_shared<const ast::Query>(std::move(query));
    const auto is_aggregate = [&](const std::string& name) { return !functions_.aggregate(name).empty(); };
    TextEdits edits(object_.definition);
    edits.replace({create_.plan.offset,
                   create_.plan.offset + create_.query_text.size() - std::string_view("PLAN ").size()},
                  quote_literal(write_plan(planned, is_aggregate, "", spelling)));
    return edits;
  }

  const Names& names_;
  Functions& functions_;
  const ObjectInfo& object_;
  const ast::Create& create_;
  NameUses uses_;
  Schema result_;
};

}  // namespace

std::optional<TextEdits> restate_query(const Names& names, Functions& functions, const ObjectInfo& object) {
  try {
    return QueryRestater(names, functions, object).run();
  } catch (const SqlError&) {
    // It cannot be planned at present, as when it names a time zone that this machine lacks.
    return std::nullopt;
  }
}

}  // namespace weir::definitions
