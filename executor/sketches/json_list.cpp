#include "executor/sketches/json_list.h"

#include "common/encoding/text_form.h"

namespace weir {

JsonList& JsonList::value(ValueBytes value) {
  value.store(scratch_, 0);
  return scratch_value();
}

JsonList& JsonList::value(const Answer& value) {
  store(value, scratch_, 0);
  return scratch_value();
}

// In UTC, since an answer must not depend on who reads it.
JsonList& JsonList::scratch_value() {
  format_as_jsonb(scratch_, 0, TimeZone(), json_);
  return *this;
}

SharedBytes JsonList::finish() && { return SharedBytes::of(std::move(json_ += ']')); }

}  // namespace weir
