// Class-typed variables refer to an object; `instance` converts to and from any class.
class C { var int n; var C next; };
instance one(C) { n = 1; };
func instance Pass(var instance any) { return any; };
func void Case() {
  var C alias;
  Create(one);
  alias = Pass(one); alias.n = 2; alias.next = alias;
  Print(one.next.next.n, alias != NULL, NULL == alias);  // expect: 2 1 0
  alias = NULL;
  Print(alias == NULL, one.n);  // expect: 1 2
};
