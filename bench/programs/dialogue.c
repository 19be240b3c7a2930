// A conversation that compares, keeps, returns and joins strings, and has the host say them. Counts repeats.
#include <cstring>

#include "host.h"

static const char* const topics[7] = {"greeting", "trade", "rumours", "trade", "quest", "weather", "farewell"};
static const char* const names[3] = {"Brenna", "Osric", "Tam"};

static const char* Answer(const char* topic, const char* name) {
  static char joined[64];
  if (strcmp(topic, "greeting") == 0) return strcat(strcpy(joined, "Well met, "), name);
  if (strcmp(topic, "trade") == 0) return "Have a look at my wares.";
  if (strcmp(topic, "rumours") == 0) return "They say the old mine is haunted.";
  if (strcmp(topic, "quest") == 0) return "Bring me ten wolf skins.";
  if (strcmp(topic, "farewell") == 0) return "Safe travels.";
  return "I know nothing about that.";
}

ENTRY int Dialogue(int lines) {
  const char* heard[3] = {"", "", ""};
  int repeats = 0;
  for (int line = 0; line < lines; ++line) {
    const int speaker = line % 3;
    const char* topic = topics[(line + line % 5 * speaker) % 7];
    if (strcmp(topic, heard[speaker]) == 0) {
      Say(speaker, "You have asked me that before.");
      ++repeats;
    } else {
      Say(speaker, Answer(topic, names[speaker]));
    }
    heard[speaker] = topic;
  }
  return repeats;
}
