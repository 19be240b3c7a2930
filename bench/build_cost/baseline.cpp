// The yardstick of build cost: headers that nearly every host includes anyway.
#include <functional>
#include <memory>
#include <string>
#include <vector>
