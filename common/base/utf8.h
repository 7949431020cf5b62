// Protobuf refuses a string that is not UTF-8, while file names, symbols and comments may hold any bytes.
#pragma once

#include <string>

namespace google::protobuf {
class Message;
}

namespace wavegate {

std::string WithoutInvalidUtf8(const std::string& text);

// Drops the invalid bytes of every string in `message`, however deep.
void DropInvalidUtf8(google::protobuf::Message& message);

}  // namespace wavegate
