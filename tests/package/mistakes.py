"""Checks that the first error which GCC and Clang give for each of a host's common mistakes says what to do."""

import pathlib
import subprocess
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]

HOST = """
#include <cmath>
#include <optional>
#include <set>
#include "ScriptEngine.h"
struct Living { int health; };
struct Hero : Living { void Jump(); void Say(int); void Say(float); };
Hero hero;
void Spawn(std::set<int> places);
std::set<int> Places();
std::optional<int> Nearest();
void Start() { %s; }
"""

MISTAKES = [
    ('ScriptEngine.Register("sin", std::sin)', "NameItsSignatureOrWrapItInALambda"),
    ('ScriptEngine.Register("Say", &Hero::Say, &hero)', "NameItsSignatureOrWrapItInALambda"),
    ('ScriptEngine.Register("Spawn", Spawn)', "take other classes by reference"),
    ('ScriptEngine.Register("Places", Places)', "Return a number, enum, pointer"),
    ('ScriptEngine.Register("Nearest", Nearest)', "cannot tell whether a std::optional is empty"),
    ('ScriptEngine.Register("Hero", hero)', "For a variable, pass its address"),
    ('ScriptEngine.Register("Jump", &Hero::Jump, hero)', "pass the object's address"),
    ('ScriptEngine.Register("Twice", [](auto x) { return 2 * x; })', "must name its parameter types"),
    ("ScriptEngine.RegisterBase<Living, Hero>()", "write RegisterBase<Derived, Base>()"),
    ('ScriptEngine.RegisterValue<std::string>("Text")', "RegisterValue needs a complete"),
    ('ScriptEngine.RegisterValue<Hero>("Hero").Field("jump", &Hero::Jump)', "Field needs a data member"),
    ('ScriptEngine.RegisterEnum<int>("Number", {})', "RegisterEnum needs an enum"),
    ("ScriptEngine.FailOn<int>([](int) { return true; })", "returns a Result<>"),
    ('ScriptEngine.RegisterType<Hero*>("Hero")', "RegisterType needs a class"),
    ('ScriptEngine.RegisterType<Living>("Living").Method("Jump", &Hero::Jump)', "a member of another class"),
    ('ScriptEngine.RegisterType<Hero>("Hero").Method("Say", &Hero::Say)', "NameItsSignatureOrWrapItInALambda"),
    ('ScriptEngine.RegisterType<Hero>("Hero").Method("Hp", &Hero::health)', "Give a data member to Field"),
    ('ScriptEngine.RegisterType<Hero>("Hero").Method("Run", [](int) {})', "takes the object as its first"),
    ('ScriptEngine.RegisterType<Hero>("Hero").Property("jump", &Hero::Jump)', "getter takes only the object"),
    ('ScriptEngine.RegisterType<Hero>("Hero").Property("a", [](Hero&) { return 1; }, &Hero::Jump)', "setter takes"),
    ('ScriptEngine.RegisterValue<Hero>("Hero").Operator("+", [](int, int) { return 1; })', "one is of this type"),
    ('ScriptEngine.RegisterOverload("Hero", &hero)', "RegisterOverload needs a function"),
    ("ScriptEngine.RegisterIdentity<Hero>([](const Hero&) { return 1; }, [](int) { return hero; })", "to a T* or"),
    ("ScriptEngine.NeverNull<Hero*>()", "name the type that is pointed to"),
]


def first_error(compiler, statement):
    command = [compiler, "-std=c++17", "-fsyntax-only", "-DSCRIPTENGINE_SEPARATE", f"-I{ROOT}", "-x", "c++", "-"]
    done = subprocess.run(command, input=HOST % statement, capture_output=True, text=True)
    return next((line for line in done.stderr.splitlines() if "error" in line), "")


class Mistakes(unittest.TestCase):
    def test_the_first_error_says_what_to_do(self):
        for compiler in ("g++", "clang++"):
            self.assertEqual(first_error(compiler, 'ScriptEngine.Register<double(double)>("sin", std::sin)'), "")
            for statement, advice in MISTAKES:
                with self.subTest(compiler=compiler, statement=statement):
                    self.assertIn(advice, first_error(compiler, statement))


if __name__ == "__main__":
    unittest.main()
