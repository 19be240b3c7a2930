edition 2;
// The ground, what stands on it, and the clock.

const kTile = 16;
const kSecondsPerHour = 5.0;

/// One letter a tile: `#` is path, `~` is water, and the rest is grass.
const list<string> kMap = [
  ".........................",
  ".........................",
  ".........................",
  ".........................",
  ".........................",
  "...#......#....#.........",
  "...#......#....#.........",
  "...#......#######........",
  "#########################",
  "..........#######........",
  ".~~~.........#...........",
  "~~~~~........#...........",
  "~~~~~~.......#...........",
  ".~~~~........#...........",
  ".............#...........",
];

/// What nobody can walk through.
class Obstacle {
  var Thing thing;
  var float halfWidth;
  var float depth;
  func bool Blocks(float x, float y) { return Abs(x - thing.x) < halfWidth && y < thing.y + 2 && y > thing.y - depth; }
}
var list<Obstacle> obstacles;

func void Build(Look look, float x, float y, float halfWidth, float depth) {
  obstacles.Add(new Obstacle(thing: Spawn(look, x, y), halfWidth: halfWidth, depth: depth));
}

func void BuildVillage() {
  for x in [56, 168, 248] { Build(Look.House, x, 80, 26, 24); }
  Build(Look.Stall, 100, 120, 16, 10);
  Build(Look.Well, 216, 124, 9, 12);
  for place in [[312, 72], [352, 68], [380, 92], [20, 44], [112, 40], [128, 212], [384, 228]] {
    Build(Look.Tree, place[0], place[1], 4, 4);
  }
}

func Look GroundAt(int column, int row) {
  switch kMap[row].Slice(column, column + 1) {
    case "#" { return Look.Path; }
    case "~" { return Look.Water; }
    default { return Look.Grass; }
  }
}

func bool IsFree(float x, float y) {
  if x < 4 || y < 30 || x > 396 || y > 238 || GroundAt(int(x) / kTile, int(y) / kTile) == Look.Water { return false; }
  for obstacle in obstacles {
    if obstacle.Blocks(x, y) { return false; }
  }
  return true;
}

func void DrawGround() {
  for row, line in kMap {
    for column in 0 .. line.Length { Paint(GroundAt(column, row), column * kTile, row * kTile); }
  }
}

/// The game starts at eight in the morning.
func int Minutes() { return int(8 * 60 + Time() * 60 / kSecondsPerHour) % (24 * 60); }
func bool IsNight() { return Minutes() < 6 * 60 || Minutes() >= 21 * 60; }

func float Distance(Thing from, float x, float y) { return Sqrt(Pow(from.x - x, 2) + Pow(from.y - y, 2)); }
