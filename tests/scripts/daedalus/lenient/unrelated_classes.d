// A reference of one class goes where another is wanted. Its members are still checked when they are used.
class A { var int n; };
class B { var string text; };
instance one(A) { n = 77; };
func A GetA() { return one; };
func B AsB() { return one; };  // warning: expected B, but got A
func int Read(var A given) { return given.n; };
func void CaseThereAndBack() {
  var B b;
  Create(one);
  b = GetA();  // warning: using a member of the wrong class will fail
  Print(Read(b));  // warning: expected A, but got B
  // expect: 77
};
func void CaseRead() {
  var B b;
  b = AsB();
  Print(b.text);  // error: the member 'text' of 'B' is used through an instance of 'A'
};
func void CaseWrite() {
  var B b;
  b = AsB();
  b.text = "x";  // error: is used through an instance of 'A'
};
