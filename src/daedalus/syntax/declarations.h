// Declarations as the parser finds them, and the listener that it hands them to. They hold only words and positions,
// and no tree. Whoever needs an expression or a body in one parses it again from its position.
#pragma once

#include "daedalus/syntax/token_stream.h"

namespace scriptengine::detail::daedalus {

// One name of a `var` or `const` line.
struct VariableDeclaration {
  bool isConstant = false;
  bool isExtern = false;
  bool isArray = false;
  Word type;
  Word name;
  Position size = kNowhere;   // Where an array's size starts. kNowhere if that is malformed.
  Position value = kNowhere;  // Where a constant's value, or the first of its values, starts. The same.
};

struct FunctionDeclaration {
  bool isExtern = false;
  Word result;
  Word name;
};

struct ClassDeclaration {
  Word name;
  Word base;  // Empty if there is none.
};

// A prototype, or one or more instances.
struct InitialiserDeclaration {
  bool isPrototype;
  Vector<Word> names;
  Word parent = {};
  bool isEitherOrder =
      false;  // It is two words without brackets, so the name and the parent may be the other way round.
};

// Hears the declarations of a file in order, each as soon as it has been read.
class DeclarationListener {
 public:
  // These three open a declaration, which lasts until OnEnd.
  virtual void OnFunction(const FunctionDeclaration& function) = 0;
  virtual void OnClass(const ClassDeclaration& declaration) = 0;
  virtual void OnInitialiser(const InitialiserDeclaration& initialiser) = 0;

  // It is a parameter, local or member of the open declaration, or else a global.
  virtual void OnVariable(const VariableDeclaration& variable) = 0;
  // After the parameters of the open function.
  virtual void OnParametersEnd(bool areWellFormed) = 0;
  // The open declaration has a body without a syntax error, which starts at that brace.
  virtual void OnBody(Position brace) = 0;
  virtual void OnEnd() = 0;

  // After a syntax error, text has been skipped that may have declared something.
  virtual void OnSkippedText() = 0;

 protected:
  ~DeclarationListener() = default;
};

}  // namespace scriptengine::detail::daedalus
