# The promise to users: the examples and the manual's programs of the released commit de06712 still build, and print
# the same. The folders beside this file are frozen copies. Never edit or reformat them; if one fails, mend the engine.
add_compile_options(-O0)
if(WIN32)
  add_example(released examples/kernel32)
endif()
if(NOT SCRIPTENGINE_WHOLE_SUITE)
  return()
endif()

foreach(name hello game_loop settings cut_scene vectors mods harbour)
  add_example(released examples/${name})
endforeach()
add_example(released examples/c_libraries z sqlite3)
add_example(released examples/triangle OSMesa z)

# A sample is named after its page and its place there. The other files are what the samples read and print.
file(GLOB programs manual/*/*_[0-9].cpp manual/*/*_[0-9].seq manual/daedalus/*_[0-9].d)
foreach(path ${programs})
  add_sample(released ${path} TRUE)
endforeach()
add_sample(released manual/README/README_2.d FALSE)
