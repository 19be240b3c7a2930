// Finds the places that a rename changes, and refuses one that would change what the program means.
#pragma once

#include <set>
#include <string>

#include "workspace.h"

namespace lsp {

// The name at that place, if it is one that can be renamed. Otherwise it throws with the reason.
const Occurrence& RenamableAt(Analysis& analysis, Position position);

// In every program that shares the declaration. It throws with the reason for a refusal.
std::set<Location> PlacesToRename(Workspace& workspace, Analysis& analysis, Position position,
                                  const std::string& newName);

}  // namespace lsp
