// A script calls functions of kernel32.dll that the host finds by name. In a 32-bit program they are stdcall, and so
// is the routine of the script that Windows calls back.
#if defined(_WIN32)
#include <windows.h>

#include "example.h"

int main(int count, char** arguments) {
  const char* const imports[][2] = {
      {"GetTempPathA", "stdcall uint(uint, pointer)"},
      {"GetTempFileNameA", "stdcall uint(text, text, uint, pointer)"},
      {"CreateFileA", "stdcall pointer(text, uint, uint, pointer, uint, uint, pointer)"},
      {"WriteFile", "stdcall int(pointer, pointer, uint, pointer, pointer)"},
      {"ReadFile", "stdcall int(pointer, pointer, uint, pointer, pointer)"},
      {"CloseHandle", "stdcall int(pointer)"},
      {"DeleteFileA", "stdcall int(text)"},
      {"lstrlenA", "stdcall int(text)"},
  };
  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.OpenStandard();
  for (const auto& [name, signature] : imports) {
    ScriptEngine.RegisterAddress(name, GetProcAddress(GetModuleHandleA("kernel32.dll"), name), signature);
  }
  ScriptEngine.Register("EnumSystemCodePagesA", EnumSystemCodePagesA);
  ScriptEngine.Register("lstrcmpA", lstrcmpA);
  ScriptEngine.Register("CP_INSTALLED", CP_INSTALLED);
  ScriptEngine.Register("GENERIC_READ", GENERIC_READ);
  ScriptEngine.Register("GENERIC_WRITE", GENERIC_WRITE);
  ScriptEngine.Register("OPEN_EXISTING", OPEN_EXISTING);

  auto script = ScriptEngine.CompileFile("file.seq");
  return script && script->Run() ? 0 : 1;
}
#endif
