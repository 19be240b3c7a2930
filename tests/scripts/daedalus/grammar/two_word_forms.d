// Of two words, the one that is already declared is the parent.
class Item { var int a; var int b; };
prototype Item Shield { a = 1; };
instance Item Plain { b = 2; };
instance Wooden Shield { b = 3; };
func void Case() {
  Create(Plain); Create(Wooden);
  Print(Plain.a, Plain.b, Wooden.a, Wooden.b);  // expect: 0 2 1 3
};
