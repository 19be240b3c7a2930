// Any int is an index, and it is checked.
class C { var int list[2]; };
instance one(C) {};
var int list[3];
const string WORDS[2] = {"a", "b"};
func void CaseInside() { var int i; i = 1; list[i + 1] = 5; Print(list[2 * i], WORDS[i]); };  // expect: 5 b
func int CaseAbove() { return list[Trace(3)]; };  // error: index 3 is out of range for an array of 3
                                                  // expect: 3
func void CaseBelow() { list[0 - 1] = 1; };  // error: index -1 is out of range
func void CaseMember() { Create(one); one.list[list[2]] = 1; };  // error: index 5 is out of range for an array of 2
