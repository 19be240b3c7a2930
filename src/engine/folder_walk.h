// Finds the files with one extension in a folder and below it, on disk or through the host's loader.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/files.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail {

class FolderWalk {
 public:
  struct File {
    std::string name;  // The path from the folder, without the extension.
    std::string path;
  };

  FolderWalk(FileAccess access, const Options& options, const std::string& path, std::string_view extension)
      : root(access.FolderOf(path) == path ? path : path + '/'),
        access_(std::move(access)),
        options_(options),
        extension_(extension) {
    Visit(root, "", access_.List(root));
    Sort(files.begin(), files.end(),
         [](const File& a, const File& b) { return a.name != b.name ? a.name < b.name : a.path < b.path; });
  }

  std::string root;                   // The path of the folder, which is empty or ends in a separator.
  UncountedVector<File> files;        // Sorted by name.
  UncountedVector<Failure> failures;  // Not yet reported.

 private:
  using Listing = Result<std::vector<std::string>>;

  void Visit(const std::string& folder, const std::string& prefix, Listing listing) {
    if (!listing) return failures.push_back(listing.Propagate());
    std::string identity = access_.IdentityOf(folder);
    if (std::find(above_.begin(), above_.end(), identity) != above_.end()) {
      return failures.push_back(Fail(ErrorKind::File, Join("'", folder, "' leads back to a folder that holds it")));
    }
    if (above_.size() > static_cast<std::size_t>(options_.limits.nesting)) {
      endless_ = true;
      return failures.push_back(Fail(ErrorKind::Limit, Join("folders nest too deeply at '", folder,
                                                            "' (limits.nesting is ", options_.limits.nesting, ")")));
    }
    above_.push_back(std::move(identity));
    Sort(listing->data(), listing->data() + listing->size());
    listing->erase(std::unique(listing->begin(), listing->end()), listing->end());
    for (const std::string& entry : *listing) {
      if (!entry.empty() && entry[0] != '.' && !endless_) Consider(folder + entry, prefix + entry);
    }
    above_.pop_back();
  }

  void Consider(const std::string& path, const std::string& name) {
    if (path.back() == '/') return Visit(path, name, access_.List(path));
    // A loader need not mark its folders. Some give an empty list for any name that is not one.
    if (options_.files.list) {
      Listing listing = access_.List(path + '/');
      if (listing && !listing->empty()) return Visit(path + '/', name + '/', std::move(listing));
    }
    const std::size_t stem = name.size() - std::min(name.size(), extension_.size());
    if (EqualIgnoringCase(std::string_view(name).substr(stem), extension_))
      files.push_back({name.substr(0, stem), path});
  }

  FileAccess access_;
  const Options& options_;
  std::string_view extension_;
  std::vector<std::string> above_;  // The identities of the folders that are being visited.
  bool endless_ = false;
};

}  // namespace scriptengine::detail
