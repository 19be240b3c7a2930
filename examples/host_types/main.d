edition 2;

const vec3 UP = vec3(0, 1, 0);

// The C library calls this with the addresses of two names.
func int Backwards(pointer left, pointer right) { return strcmp(right, left); }

func void main() {
  var at = vec3(0, 3, 0);
  var speed = vec3(2, -2, 0);
  for step in 0 .. 4 {
    at += speed * 0.5;
    if at.y <= 0 { speed = speed.Reflect(UP); }
    Print($"({at.x}, {at.y}), {at.Length():.2} from the origin");
  }
  Print(vec3(1, 0, 0).Cross(UP) == vec3(0, 0, 1));

  qsort(Names, 4, 8, Backwards);
}
