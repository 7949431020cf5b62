#include "common/base/utf8.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <vector>

namespace wavegate {

using google::protobuf::FieldDescriptor;

std::string WithoutInvalidUtf8(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return text;
  return boost::locale::conv::utf_to_utf<char>(text, boost::locale::conv::skip);
}

void DropInvalidUtf8(google::protobuf::Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_string = field->type() == FieldDescriptor::TYPE_STRING;
    if (!is_string && field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    if (field->is_repeated()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i) {
        if (is_string) {
          access.SetRepeatedString(&message, field, i,
                                   WithoutInvalidUtf8(access.GetRepeatedString(message, field, i)));
        } else {
          DropInvalidUtf8(*access.MutableRepeatedMessage(&message, field, i));
        }
      }
    } else if (is_string) {
      access.SetString(&message, field, WithoutInvalidUtf8(access.GetString(message, field)));
    } else {
      DropInvalidUtf8(*access.MutableMessage(&message, field));
    }
  }
}

}  // namespace wavegate
