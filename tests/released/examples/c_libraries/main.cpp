// Scripts that drive stdio, zlib and SQLite. The host only names the functions; there is no glue code.
#include <sqlite3.h>
#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <random>
#include <string>

#include "example.h"

#define EXPOSE(name) ScriptEngine.Register(#name, name)

int main(int count, char** arguments) {
  const auto path = std::filesystem::temp_directory_path() / ("scores" + std::to_string(std::random_device()()));

  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.OpenStandard();
  ScriptEngine.Register("Path", path.string());
  EXPOSE(fopen);
  EXPOSE(fprintf);
  EXPOSE(fgets);
  EXPOSE(fclose);
  EXPOSE(remove);
  EXPOSE(printf);
  EXPOSE(compress);
  EXPOSE(uncompress);
  EXPOSE(sqlite3_open);
  EXPOSE(sqlite3_exec);
  EXPOSE(sqlite3_prepare_v2);
  EXPOSE(sqlite3_step);
  EXPOSE(sqlite3_column_text);
  EXPOSE(sqlite3_column_int);
  EXPOSE(sqlite3_finalize);
  EXPOSE(sqlite3_close);
  EXPOSE(SQLITE_ROW);

  for (const char* file : {"file.seq", "zlib.seq", "sqlite.seq"}) {
    auto script = ScriptEngine.CompileFile(file);
    if (!script || !script->Run()) return 1;
  }
}
