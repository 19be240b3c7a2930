// The file without main.
#include "global.h"

static StaticUser user("Early");
