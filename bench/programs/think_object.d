// As think.d, for an object of a class that the host has registered.
edition 2;

func int Stride(Actor one, int haste) { return one.speed + haste; }

func int Think(Actor one, int haste) {
  one.position += Stride(one, haste);
  return one.position;
}
