#include "attach/gzip_writer.hpp"

#include <new>

namespace inject::attach {

GzipWriter::GzipWriter(platform::File& target, int level) : target_(target), buffer_(std::size_t{256} << 10) {
  constexpr int kGzipHeader = 16;
  if (deflateInit2(&stream_, level, Z_DEFLATED, MAX_WBITS + kGzipHeader, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void GzipWriter::compress(std::string_view bytes, int flush) {
  stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_.avail_in = static_cast<uInt>(bytes.size());
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = static_cast<uInt>(buffer_.size());
    deflate(&stream_, flush);
    target_.write({buffer_.data(), buffer_.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

}  // namespace inject::attach
