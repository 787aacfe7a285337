#pragma once

#include <zlib.h>

#include <string_view>
#include <vector>

#include "platform/files.hpp"

namespace inject::attach {

class GzipWriter {
 public:
  GzipWriter(platform::File& target, int level);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter() { deflateEnd(&stream_); }

  void write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }
  void finish() { compress({}, Z_FINISH); }

 private:
  void compress(std::string_view bytes, int flush);

  platform::File& target_;
  z_stream stream_{};
  std::vector<char> buffer_;
};

}  // namespace inject::attach
