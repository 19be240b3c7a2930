// The workloads by name. rows.py says at what size each is run, and what it must reach.
#pragma once

#include <functional>
#include <string>

#include "contender.h"

namespace bench {

struct Workload {
  std::function<Trial(Contender&)> prepare;
  double units;  // A figure is for one of these, unless it is per byte of source.
};

Workload FindWorkload(const std::string& name, int size);

}  // namespace bench
