#include "connectors/formats/json_encoder.h"

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/types/jsonb.h"

namespace weir {
namespace {

class JsonEncoder final : public Encoder {
 public:
  JsonEncoder(Schema schema, TimeZone zone) : schema_(std::move(schema)), zone_(std::move(zone)) {}

  void header(std::string& /*out*/) override {}
  void trailer(std::string& /*out*/) override {}

  void row(const Rows& rows, size_t index, std::string& out) override {
    out += '{';
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (i > 0) out += ',';
      append_json_string(schema_[i].name, out);
      out += ':';
      append_json_value(*rows.columns[i], index, zone_, out);
    }
    out += "}\n";
  }

 private:
  Schema schema_;
  TimeZone zone_;
};

}  // namespace

void append_json_value(const Column& column, size_t row, const TimeZone& zone, std::string& out) {
  const Type type = column.type();
  if (column.is_null(row)) {
    out += "null";
  } else if (type.id == TypeId::Boolean) {
    out += column.values<bool>()[row] ? "true" : "false";
  } else if (type.is_string()) {
    append_json_string(column.values<Text>()[row].view(), out);
  } else if (type.is_array()) {
    const Column elements = unpack_array(column.values<Text>()[row].view(), type);
    out += '[';
    for (size_t i = 0; i < elements.size(); ++i)
      append_json_value(elements, i, zone, out += i > 0 ? "," : "");
    out += ']';
  } else {
    const size_t start = out.size();
    format_into(column, row, zone, out);
    const std::string_view text = std::string_view(out).substr(start);
    if (type.id == TypeId::Jsonb || type.is_oid() ||
        (type.is_number() && text != "NaN" && !text.ends_with("Infinity")))
      return;
    const std::string unquoted(text);
    out.resize(start);
    append_json_string(unquoted, out);
  }
}

std::unique_ptr<Encoder> json_encoder(Schema schema, TimeZone zone) {
  return std::make_unique<JsonEncoder>(std::move(schema), std::move(zone));
}

}  // namespace weir
