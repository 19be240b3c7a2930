// scriptengine dump: creates a Daedalus program's instances and prints their members.
#include <charconv>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "command_line.h"
#include "support/text.h"
#include "terminal.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace runner {
namespace {

using namespace scriptengine;

// Empty for a value that is left out.
std::string TextOf(const Module& module, const Instance& instance, const SymbolInfo& member, int index) {
  if (member.type == SymbolType::Reference) return {};
  if (member.type == SymbolType::String) {
    const Result<std::string> text = instance.Get<std::string>(member.name, index);
    return text->empty() ? "" : '"' + detail::Escaped(*text) + '"';
  }
  if (member.type == SymbolType::Float) {
    const float real = *instance.Get<float>(member.name, index);
    char digits[32];
    return {digits,
            real == 0 ? digits : std::to_chars(digits, std::end(digits), real, std::chars_format::general, 9).ptr};
  }
  const int number = *instance.Get<int>(member.name, index);
  const auto symbol = member.type == SymbolType::Func ? module.FindSymbol(number) : std::nullopt;
  return symbol ? '@' + symbol->name : number == 0 ? "" : std::to_string(number);
}

void Print(const Module& module, const std::string& name, const Instance& instance, const SymbolInfo& ofClass) {
  for (const SymbolInfo& member : ofClass.parts) {
    for (int index = 0; index < std::max(member.arraySize, 1); ++index) {
      const std::string text = TextOf(module, instance, member, index);
      if (text.empty()) continue;
      std::cout << name << '.' << member.name << (member.arraySize > 0 ? '[' + std::to_string(index) + ']' : "") << '='
                << text << '\n';
    }
  }
}

}  // namespace

int Dump(const CommandLine& line) {
#ifdef _WIN32
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  Engine engine(line.options);
  engine.OnDiagnostic(Show);
  Result<Module> module = engine.CompileDaedalusFile(line.files[0], {kGlobalsIndex, line.api});
  if (!module) return kScriptError;
  int status = kSuccess;
  const std::vector<SymbolInfo> symbols = module->Symbols();
  std::map<std::string, const SymbolInfo*> classes;
  std::vector<std::pair<const SymbolInfo*, Instance>> created;
  for (const SymbolInfo& symbol : symbols) {
    if (symbol.kind == SymbolKind::Class) classes[symbol.name] = &symbol;
    if (symbol.kind != SymbolKind::Instance || !symbol.hasBody) continue;
    if (const Result<Instance> instance = module->Create(symbol.number)) {
      created.emplace_back(&symbol, *instance);
    } else {
      status = kScriptError;
    }
  }
  for (const auto& [symbol, instance] : created) Print(*module, symbol->name, instance, *classes[symbol->className]);
  return status;
}

}  // namespace runner
