// References compare by identity, are conditions, and fail through null.
edition 2;

class Animal { var int legs = 4; var Animal friend; func int Legs() { return legs; } func int Own() { return 1; } }
class Wolf(Animal) { override func int Legs() { return 3; } }
class Cub(Wolf) { }
class Stone { var int weight; }
instance Rex(Wolf) { }
prototype Pack(Wolf) { }

func int Number(int n) { return n; }

func void CaseIdentity() {
  var a = new Animal;
  var b = new Animal;
  var c = a;
  var Animal none;
  Print(a == b, a == c, a != b, none == NULL, a == null, NULL != a);  // expect: false true true true false true
  Print(a ? 1 : 0, !a, !none, bool(a), none || a);                    // expect: 1 false true true true
}

func void CaseAs() {
  var Animal cub = new Cub;
  var Animal none;
  var instance any = new Stone(weight: 2);
  Print(cub as Wolf != NULL, cub as Cub == cub, new Wolf as Cub == NULL, none as Wolf == NULL);  // expect: true true true true
  Print(any as Animal == NULL, (any as Stone).weight);  // expect: true 2
}

func void CaseNames() {
  var func classic = CaseAs;
  Print(Name(Rex), Name(Pack), Name(Number(Number)), Name(int(Rex)), classic == CaseAs);  // expect: Rex Pack Number Rex true
}

func void CaseRead() { Print(new Animal.friend.legs); }  // error: the member 'legs' is used through a null reference
func void CaseMethod() { new Animal.friend.Own(); }      // error: the method 'Animal.Own' is used through a null reference
func void CaseOverridden() { new Animal.friend.Legs(); } // error: the method 'Animal.Legs' is used through a null reference
func void CaseBound() { var f = new Animal.friend.Own; } // error: used through a null reference
func void CaseWrongClass() {
  var instance any = new Stone;
  var Animal animal = any;
  animal.legs = 1;  // error: the member 'legs' of 'Animal' is used through an instance of 'Stone'
}
func void CaseWrongClassMethod() {
  var instance any = new Stone;
  var Animal animal = any;
  animal.Legs();    // error: the method 'Legs' of 'Animal' is used through an instance of 'Stone'
}

// A check that has not run proves nothing.
func int Sometimes(Animal animal, bool looks) {
  var sum = looks && animal.legs > 0 ? animal.legs : 0;
  if looks { sum += animal.legs; } else if sum > 5 { sum += animal.legs; }
  for i in 0 .. sum { sum += animal.legs; }
  while sum > 0 { sum -= animal.legs; }
  switch sum { case 1 { sum = animal.legs; } }
  return animal.legs;  // error: null reference
}
func void CaseCheckedOnSomePaths() { Sometimes(NULL, false); }
func void CaseCheckedBeforeAssignment() {
  var animal = new Animal;
  for i in 0 .. 2 {
    animal.legs = 1;  // error: null reference
    animal = NULL;
  }
}

class D1 { var int n = 1; } class D2(D1) { } class D3(D2) { } class D4(D3) { } class D5(D4) { } class D6(D5) { }
class D7(D6) { } class D8(D7) { } class D9(D8) { var int deep = 9; } class D10(D9) { }
func void CaseDeepBases() {
  var D1 object = new D10;
  Print(object.n, (object as D9).deep, new D8 as D9 == NULL);  // expect: 1 9 true
}
