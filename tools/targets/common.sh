# What the scripts that build for other targets share. They set `work` to a folder of their own first.

# Unpacks Debian's source package of asmjit into $work/asmjit, with a list of sources that the system never sees.
fetch_asmjit() (
  mkdir -p "$work/apt/lists/partial"
  exec {lock}>"$work/apt/fetching"
  flock "$lock" # Two targets may be built at once.
  [[ ! -d $work/asmjit ]] || return 0
  cd "$work/apt"
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Created-By: Packages' 'Component: main' |
    sort -u >sources.list
  local private=(-qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$PWD"
    -o Dir::State::Lists="$PWD/lists" -o APT::Sandbox::User="$(id -un)")
  apt-get "${private[@]}" update
  apt-get "${private[@]}" source asmjit >/dev/null
  mv asmjit-*/ "$work/asmjit"
)

# build_asmjit FOLDER COMPILER [FLAG...] leaves asmjit.o in the folder, and a CMake package of it.
# Debian has no binary for Windows, and its x64 archive cannot go into a shared library.
build_asmjit() {
  local folder=$1
  shift
  [[ ! -f $folder/asmjit-config.cmake ]] || return 0
  fetch_asmjit
  mkdir -p "$folder"
  printf '#include "%s"\n' "$work"/asmjit/src/asmjit/{core,x86}/*.cpp >"$folder/asmjit.cpp"
  "$@" -std=c++17 -w -DNDEBUG -DASMJIT_STATIC -DASMJIT_NO_AARCH32 -DASMJIT_NO_AARCH64 -c "$folder/asmjit.cpp" -o "$folder/asmjit.o"
  cat >"$folder/asmjit-config.cmake" <<END
add_library(asmjit::asmjit INTERFACE IMPORTED)
target_include_directories(asmjit::asmjit INTERFACE "$work/asmjit/src")
target_compile_definitions(asmjit::asmjit INTERFACE ASMJIT_STATIC)
target_link_libraries(asmjit::asmjit INTERFACE "$folder/asmjit.o")
END
}
