#include "common/encoding/text_form.h"
#include "common/types/constrain.h"
#include "common/types/jsonb.h"
#include "executor/functions/expander.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

using Part = std::optional<std::string_view>;

std::optional<TextSlice> as_jsonb(Part part) { return part ? std::optional(TextSlice{*part}) : std::nullopt; }

// What ->> gives: a string without its quotes, and SQL's NULL for JSON's.
Part as_text(Part part, std::string& buffer) {
  if (!part || json_kind(*part) == JsonKind::Null) return std::nullopt;
  if (json_kind(*part) != JsonKind::String) return part;
  if (part->find('\\') == std::string_view::npos) return part->substr(1, part->size() - 2);
  return buffer = json_unquote(*part);
}

void append_as_key(const Column& column, size_t row, const TimeZone& zone, std::string& out) {
  if (column.is_null(row)) throw SqlError(sqlstate::kInvalidParameter, "an object's key must not be null");
  if (column.type().id == kJsonb) {
    throw SqlError(sqlstate::kInvalidParameter, "key value must be scalar, not json")
        .with_hint("Use ->> to get text.");
  }
  const size_t start = out.size();
  format_as_jsonb(column, row, zone, out);
  if (out[start] != '"') out.insert(start, 1, '"') += '"';
}

Part to_jsonb(RowContext& context, RawRow row) {
  if (row.args[0]->is_null(row.index)) return std::nullopt;
  std::string& json = context.buffer();
  format_as_jsonb(*row.args[0], row.index, context.zone, json);
  return json;
}

std::string_view build_array(RowContext& context, RawRow row) {
  std::string& json = context.buffer() += '[';
  for (const Column* element : row.args) {
    if (json.size() > 1) json += ", ";
    format_as_jsonb(*element, row.index, context.zone, json);
  }
  return json += ']';
}

std::string build_object(RowContext& context, RawRow row) {
  if (row.args.size() % 2 != 0) {
    throw SqlError(sqlstate::kInvalidParameter, "argument list must have even number of elements")
        .with_hint("The arguments of jsonb_build_object() are keys and values in turn.");
  }
  std::string& json = context.buffer() += '{';
  for (size_t i = 0; i < row.args.size(); i += 2) {
    if (i > 0) json += ',';
    append_as_key(*row.args[i], row.index, context.zone, json);
    format_as_jsonb(*row.args[i + 1], row.index, context.zone, json += ':');
  }
  // Parsing puts the keys in order.
  return parse_jsonb(json += '}');
}

int64_t array_length(std::string_view json) {
  const JsonKind kind = json_kind(json);
  if (kind == JsonKind::Array) return static_cast<int64_t>(json_array_length(json));
  throw SqlError(sqlstate::kInvalidParameter, "cannot get array length of a {}",
                 kind == JsonKind::Object ? "non-array" : "scalar");
}

template <class Key>
void add_access_operators(Registry& registry, TypeId key_type, Part (*find)(std::string_view, Key)) {
  registry
      .add("->", {kJsonb, key_type}, kJsonb,
           [find](std::string_view json, Key key) { return as_jsonb(find(json, key)); })
      .can_fail = false;
  registry
      .add("->>", {kJsonb, key_type}, kText,
           [find](RowContext& context, std::string_view json, Key key) {
             return as_text(find(json, key), context.buffer());
           })
      .can_fail = false;
}

// An array's elements, or an object's keys.
class JsonSource {
 public:
  JsonSource(JsonKind container, bool gives_text) : container_(container), gives_text_(gives_text) {}

  void start(const ArgumentRow& row, const FunctionContext& /*context*/) {
    const JsonKind kind = json_kind(row.text(0));
    if (kind != container_) {
      throw SqlError(sqlstate::kInvalidParameter, "cannot extract {} from a JSON {}",
                     container_ == JsonKind::Array ? "elements" : "keys", json_kind_name(kind));
    }
    parts_ = JsonParts(row.text(0));
  }

  bool append_next(Column& out) {
    const Part part = parts_.next();
    if (!part) return false;
    if (container_ == JsonKind::Object) parts_.next();
    append_text(gives_text_ ? as_text(part, buffer_) : part, out);
    return true;
  }

 private:
  JsonKind container_;
  bool gives_text_;
  JsonParts parts_{"[]"};
  std::string buffer_;
};

}  // namespace

void add_json_expanders(std::vector<TableFunction>& functions) {
  functions.push_back(
      table_function("jsonb_array_elements", {kJsonb}, kJsonb, JsonSource(JsonKind::Array, false)));
  functions.push_back(
      table_function("jsonb_array_elements_text", {kJsonb}, kText, JsonSource(JsonKind::Array, true)));
  functions.push_back(
      table_function("jsonb_object_keys", {kJsonb}, kText, JsonSource(JsonKind::Object, true)));
}

void add_json_functions(Registry& registry) {
  add_access_operators(registry, kText, json_member);
  add_access_operators(registry, kInteger, json_element);
  registry.add("to_jsonb", {kAny}, kJsonb, to_jsonb);
  registry.add("jsonb_build_array", {kAny}, kJsonb, build_array).variadic = true;
  registry.add("jsonb_build_object", {kAny}, kJsonb, build_object).variadic = true;
  registry.alias("json_build_object", "jsonb_build_object");
  registry.add("jsonb_array_length", {kJsonb}, kInteger, array_length);
  registry.add("jsonb_typeof", {kJsonb}, kText,
               [](std::string_view json) noexcept { return json_kind_name(json_kind(json)); });
}

}  // namespace weir
