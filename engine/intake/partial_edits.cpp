#include "engine/intake/partial_edits.h"

#include <algorithm>
#include <map>

#include "common/strings.h"
#include "connectors/formats/debezium_values.h"
#include "executor/state/key_table.h"

namespace weir {
namespace {

SqlError needs_old_row(std::string_view problem) {
  return {sqlstate::kNotInPrerequisiteState, "{}; give the source table REPLICA IDENTITY FULL", problem};
}

SqlError ambiguous_null(const std::string& column) {
  return needs_old_row(
      fmt::format("the event's null may mean that the value of column {} is unchanged", quote_name(column)));
}

// Only the nulls of a new row are certain.
void check_without_old_row(const TableEdit& edit, bool changes_key) {
  if (!edit.unchanged.empty()) {
    throw needs_old_row(
        fmt::format("the event leaves out the unchanged value of column {}, and the table has no earlier one",
                    quote_name(edit.unchanged[0])));
  }
  if ((edit.needs_row || changes_key) && !edit.null_or_unchanged.empty())
    throw ambiguous_null(edit.null_or_unchanged[0]);
  if (edit.needs_row) {
    throw needs_old_row("the event does not say which of the table's rows it changes")
        .with_hint("If the table has the source's key, set source_key = true.");
  }
}

// Says for each value of a batch where it is to be taken from.
class ValueSources {
 public:
  enum Part : uint8_t { kBatch, kTable, kDeleted };

  // `parts` is indexed by Part, and each has the columns in `names`.
  ValueSources(std::vector<Rows> parts, const std::vector<std::string>& names, const ObjectInfo& info)
      : parts_(std::move(parts)), names_(names), info_(info), places_(names.size()) {}

  // Throws, and changes nothing, if the edit cannot be applied to the row at `old`.
  void apply(const TableEdit& edit, RowIndex row, std::optional<RowPlace> old, bool changes_key) {
    if (!old) return check_without_old_row(edit, changes_key);
    std::vector<size_t> kept;
    for (const std::string& name : edit.unchanged) kept.push_back(column_named(name));
    for (const std::string& name : edit.null_or_unchanged) {
      if (!may_be_toasted_at(column_named(name), *old)) continue;
      if (!std::ranges::find(info_.columns, name, &ColumnInfo::name)->not_null) throw ambiguous_null(name);
      kept.push_back(column_named(name));
    }
    for (const size_t column : kept) {
      std::vector<RowPlace>& places = places_[column];
      for (auto next = static_cast<RowIndex>(places.size()); next < parts_[kBatch].count; ++next)
        places.push_back({kBatch, next});
      places[row] = source_of(column, *old);
    }
  }

  Rows batch() const {
    Rows rows = parts_[kBatch];
    for (size_t column = 0; column < places_.size(); ++column) {
      if (!places_[column].empty()) rows.columns[column] = read(column, places_[column]);
    }
    return rows;
  }

  Rows row_at(RowPlace place) const {
    Rows row{.count = 1};
    for (size_t column = 0; column < places_.size(); ++column)
      row.columns.push_back(read(column, {source_of(column, place)}));
    return row.detached();
  }

 private:
  size_t column_named(const std::string& name) const {
    return std::ranges::find(names_, name) - names_.begin();
  }

  RowPlace source_of(size_t column, RowPlace place) const {
    return place.part == kBatch && !places_[column].empty() ? places_[column][place.row] : place;
  }

  bool may_be_toasted_at(size_t column, RowPlace place) const {
    const auto [part, row] = source_of(column, place);
    return may_be_toasted(parts_[part].columns[column]->get(row));
  }

  ColumnPtr read(size_t column, const std::vector<RowPlace>& places) const {
    std::vector<const Column*> columns;
    for (const Rows& part : parts_) columns.push_back(part.columns[column].get());
    return share(gather(columns, places));
  }

  std::vector<Rows> parts_;
  const std::vector<std::string>& names_;
  const ObjectInfo& info_;
  std::vector<std::vector<RowPlace>> places_;  // by column and row; none if a column has only its own values
};

}  // namespace

PartialEdits::PartialEdits(const plan::Columns& given) {
  for (const plan::Column& column : given) given_.push_back(column.name);
}

bool PartialEdits::has_any(std::span<const TableEdit> edits) {
  return std::ranges::any_of(edits, [](const TableEdit& edit) {
    return edit.needs_row || !edit.unchanged.empty() || !edit.null_or_unchanged.empty() ||
           (edit.kind == TableEdit::Delete && !edit.change.empty());
  });
}

RowErrors PartialEdits::complete(Rows& rows, std::span<const TableEdit> edits, const Rows& whole,
                                 const ObjectInfo& info, const TakenKeys& table) {
  const std::vector<Slot> slots = KeyTable().find_or_add(Keys(whole, key_of(info.primary_key)));
  const TakenKeys::Found found = table.find_by_key(whole);
  std::map<Slot, RowPlace> present;
  for (RowIndex row = 0; row < found.which.size(); ++row)
    present[slots[found.which[row]]] = {ValueSources::kTable, row};
  std::map<std::string, std::optional<RowPlace>> deleted;  // nothing if the table did not have the row
  if (!deleted_by_.empty())
    deleted[deleted_by_] =
        deleted_.count > 0 ? std::optional(RowPlace{ValueSources::kDeleted, 0}) : std::nullopt;

  std::vector<size_t> ordinals;
  for (const std::string& name : given_)
    ordinals.push_back(std::ranges::find(info.columns, name, &ColumnInfo::name) - info.columns.begin());
  ValueSources sources({rows, found.rows.pick_columns(ordinals), deleted_.count == 0 ? rows : deleted_},
                       given_, info);

  RowErrors errors;
  for (RowIndex row = 0; row < rows.count; ++row) {
    const TableEdit& edit = edits[row];
    if (edit.kind == TableEdit::Clear) {
      present.clear();
      continue;
    }
    std::optional<RowPlace> old;
    if (const auto own = present.find(slots[row]); own != present.end()) old = own->second;
    const auto moved = edit.kind == TableEdit::Put ? deleted.find(edit.change) : deleted.end();
    if (moved != deleted.end() && moved->second) old = moved->second;
    try {
      sources.apply(edit, row, old, moved != deleted.end());
    } catch (SqlError& error) {
      errors.push_back({row, std::move(error)});
      continue;
    }
    if (edit.kind == TableEdit::Put) {
      present[slots[row]] = {ValueSources::kBatch, row};
    } else {
      present.erase(slots[row]);
      if (edit.change.empty()) continue;
      // A delete that is repeated finds no row.
      std::optional<RowPlace>& place = deleted[deleted_by_ = edit.change];
      if (old) place = old;
    }
  }
  if (!deleted_by_.empty()) {
    const std::optional<RowPlace>& last = deleted.at(deleted_by_);
    deleted_ = last ? sources.row_at(*last) : Rows();
  }
  rows = sources.batch();
  return errors;
}

}  // namespace weir
