inject_library(attach FOLDERS . LINKS platform ZLIB::ZLIB)
