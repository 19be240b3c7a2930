// The release that this header is. CMakeLists.txt reads the number from here.
#pragma once

namespace scriptengine {

/// The version of ScriptEngine.
inline constexpr const char* kVersion = "0.1.0";

}  // namespace scriptengine
