// The functions, variables and constants that the scripts in tests/scripts use.
#pragma once

#include <cstdint>
#include <string>

#include "host.h"

namespace test {

struct Point {
  int x;
  int y;
};

class Library {
 public:
  explicit Library(Host& host);

 private:
  void RegisterNumbers(Host& host);
  void RegisterPointers(Host& host);
  void RegisterText(Host& host);

  int width_ = 640;
  const int height_ = 480;
  float scale_ = 1.5F;
  std::int64_t big_ = 0;
  signed char small_ = 0;
  bool flag_ = false;
  int row_[4] = {10, 20, 30, 40};
  char name_[8] = "Ann";
  std::string title_ = "Untitled";
  Point origin_ = {3, 4};
  Point* cursor_ = &origin_;
  int calls_ = 0;
};

}  // namespace test
