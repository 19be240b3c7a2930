-- Stands before each program under LuaJIT: the host through the FFI, and limits that let long sequences compile.
local ffi = require("ffi")
ffi.cdef [[
  struct Actor { int position, speed, health, state; };
  void Move(int, int, int);
  void Hurt(struct Actor*, int);
  void Turn(float, float);
  int Sum(int, int);
  struct Actor* ActorAt(int);
  void Say(int, const char*);
]]
jit.opt.start("maxrecord=30000", "maxirconst=10000", "maxsnap=10000", "sizemcode=1024", "maxmcode=16384")
local C = ffi.C
local Move, Hurt, Turn, Sum, Say, ActorAt, hero = C.Move, C.Hurt, C.Turn, C.Sum, C.Say, C.ActorAt, C.ActorAt(0)

-- Zeroed integers, counted from 1.
local function NewArray(size) return ffi.new("int[?]", size + 1) end
local function NewReals(size) return ffi.new("double[?]", size + 1) end
