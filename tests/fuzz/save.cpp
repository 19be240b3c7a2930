// Loads a saved game into its own program or a patched one. What is refused must change nothing. What loads is played,
// and must survive being saved and loaded again.
#include "daedalus/runtime/saves/format.h"
#include "saves/world.h"
#include "session.h"
#include "targets.h"

namespace fuzz {
namespace {

using namespace scriptengine;
using namespace scriptengine::detail::daedalus;

std::string Mended(std::string_view input) {
  ByteWriter writer;
  const std::size_t frame = kSaveHeaderBytes + kSaveChecksumBytes;
  for (const char octet : input.size() < frame ? "" : input.substr(kSaveHeaderBytes, input.size() - frame))
    writer.Fixed(static_cast<unsigned char>(octet), 1);
  return writer.Finish();
}

std::string Patched(std::string source) {
  const auto replace = [&](std::string_view old, const char* now) {
    source.replace(source.find(old), old.size(), now);
  };
  replace("enum Mood { Calm,", "var int added; enum Mood { Sad, Calm,");
  replace("class Npc {", "class Npc { var list<string> words = [\"a\"];");
  replace("map<Npc, list<int>> bags;", "map<instance, list<int>> bags;");
  return source;
}

}  // namespace

std::string SavedGame(std::string_view input) {
  static const std::string plain = saves::ReadFile("world.d");
  static const std::string patched = Patched(plain);
  const std::size_t choice = input.empty() ? 0 : static_cast<unsigned char>(input.back());
  Options options;
  options.backend = choice & 1 ? Backend::Jit : Backend::Interpreter;
  saves::World world;
  Record record;
  Session session(record, options);
  if (!world.Open(session, choice & 2 ? patched : plain)) return "the program does not compile:\n" + record.seen;
  if (choice & 4) world.Begin();
  const Result<std::string> before = world.module.Save();
  if (!world.module.Load(Mended(input), choice & 8 ? Losses::Refuse : Losses::Accept))
    return *world.module.Save() == *before ? "" : "a load that failed has changed the game:\n" + record.seen;
  const Result<std::string> saved = world.module.Save();
  if (!saved || !world.module.Load(*saved) || *world.module.Save() != *saved) {
    if (record.comparable) return "a game that has loaded does not come through a save:\n" + record.seen;
  }
  world.Finish();
  return "";
}

}  // namespace fuzz
