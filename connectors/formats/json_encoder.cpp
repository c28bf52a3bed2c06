#include "connectors/formats/json_encoder.h"

#include "common/jsonb.h"
#include "common/text_form.h"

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
      write(*rows.columns[i], index, out);
    }
    out += "}\n";
  }

 private:
  void write(const Column& column, size_t index, std::string& out) {
    if (column.is_null(index)) {
      out += "null";
      return;
    }
    text_.clear();
    format_into(column, index, zone_, text_);
    const Type type = column.type();
    if (type.id == TypeId::Boolean) {
      out += text_ == "t" ? "true" : "false";
    } else if (type.id == TypeId::Jsonb ||
               (type.is_number() && text_ != "NaN" && !text_.ends_with("Infinity"))) {
      out += text_;
    } else {
      append_json_string(text_, out);
    }
  }

  Schema schema_;
  TimeZone zone_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Encoder> json_encoder(Schema schema, TimeZone zone) {
  return std::make_unique<JsonEncoder>(std::move(schema), std::move(zone));
}

}  // namespace weir
