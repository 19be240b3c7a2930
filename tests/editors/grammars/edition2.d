// SYNTAX TEST "source.daedalus"
edition 2;
task void Walk() { Say($"a\" {n + 1}"); } /// Help.
// <---- storage.type.daedalus
//                        ^^ constant.character.escape.daedalus
//                                ^ meta.embedded.line.daedalus constant.numeric.daedalus
//                                        ^^^^^^^^^ comment.line.documentation.daedalus
