// SYNTAX TEST "source.daedalus"
FUNC INT Roll() { return "a\" + 15; };
// <---- storage.type.daedalus
//       ^^^^ entity.name.function.daedalus
//                ^^^^^^ keyword.control.daedalus
//                       ^^^^ string.quoted.double.daedalus
//                              ^^ constant.numeric.daedalus - string.quoted.double.daedalus
