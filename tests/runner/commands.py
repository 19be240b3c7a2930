"""Tests the scriptengine command as a user runs it. The arguments are the words that start it."""

import contextlib
import json
import os
import pathlib
import pty
import queue
import re
import subprocess
import sys
import tempfile
import threading
import unittest

RUNNER = sys.argv[1:]
BACKENDS = ("jit", "interpreter")


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, name, text):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def call(self, *words, status=0, stdin=""):
        done = subprocess.run([*RUNNER, *words], cwd=self.folder, input=stdin.encode(), capture_output=True)
        self.assertEqual(done.returncode, status, done)
        return [stream.decode(errors="replace").replace("\r\n", "\n") for stream in (done.stdout, done.stderr)]


class Usage(Case):
    def test_help_and_version(self):
        self.assertIn("scriptengine check", self.call("--help")[0])
        self.assertIn("scriptengine run", self.call("run", "--help")[0])
        self.assertRegex(self.call("--version")[0], r"^scriptengine \d+\.\d+\.\d+\n$")

    def test_wrong_usage_names_its_cause(self):
        for words, cause in [
            ((), "no command"),
            (("walk",), "unknown command 'walk'"),
            (("run",), "needs a file"),
            (("run", "a", "b"), "takes one file"),
            (("run", "--json", "a"), "no option '--json'"),
            (("run", "--backend", "fast", "a"), "not 'fast'"),
            (("run", "--lenient=no", "a"), "takes no value"),
            (("run", "--watch", "-"), "not standard input"),
            (("check", "a", "--api"), "--api needs a value"),
            (("check", "--api", "", "a"), "--api needs a value"),
            (("check", "-x", "a"), "no option '-x'"),
            (("dump", "--watch=1", "a.d"), "no option '--watch'"),
        ]:
            printed, errors = self.call(*words, status=2)
            self.assertEqual(printed, "")
            self.assertIn(cause, errors)

    def test_options_and_files_in_any_order(self):
        for name in ("run", "--help", "a,b"):
            self.save(name, "Dance()")
        errors = self.call("check", "run", "--lenient", "a,b", "--lenient", "--", "--help")[1]
        self.assertEqual(re.findall(r"^(.*):1:1: warning", errors, re.MULTILINE), ["run", "a,b", "--help"])
        self.assertIn("machine code", self.call("disasm", "--backend=interpreter", "-", "--backend", "jit")[0])


class Daedalus(Case):
    def test_run_calls_main(self):
        self.save("Game.SRC", "parts\\*.D\r\n")
        (self.folder / "Parts").mkdir()
        self.save("Parts/a.d", 'func int Main() { Print("%s", 1.5, Zero());\nreturn 1 / Zero(); }; func int Zero() {};')
        self.save("empty.d", "")
        for backend in BACKENDS:
            printed, errors = self.call("run", "--backend", backend, "Game.SRC", status=1)
            self.assertEqual(printed, "%s 1.5 0\n")
            self.assertIn("Parts/a.d:2:10: error: division by zero", errors)
        self.assertIn("no symbol named 'main'", self.call("run", "empty.d", status=1)[1])

    def test_dump(self):
        self.save("api.d", "extern func int Roll(var int most); extern func string Name();")
        self.save("items.d", """
            class Vob { var string name; };
            class Item(Vob) { var int count[3]; var float weight; var func use[3]; var Item next; };
            func void Eat() {};
            instance Unused(Item);
            instance Apple(Item) { name = "\\é"; count[1] = 8 + Roll(5); weight = 0.05; use = Eat; use[2] = NOFUNC; };
            instance Empty(Item) { name = Name(); weight = -0.0; next = Apple; Apple.count = -1; };""")
        for backend in BACKENDS:
            self.assertEqual(self.call("dump", "--backend", backend, "--api", "api.d", "items.d"), [
                'Apple.name="\\é"\nApple.count[0]=-1\nApple.count[1]=8\nApple.weight=0.0500000007\n'
                "Apple.use[0]=@Eat\nApple.use[2]=-1\n", ""])
        self.assertIn("unknown name 'Roll'", self.call("dump", "items.d", status=1)[1])
        self.assertIn("a .d file or a .src list", self.call("dump", "scene.seq", status=2)[1])

    def test_dump_of_edition_2(self):
        self.save("a.d", """edition 2;
            enum Mood { Calm, Angry }
            class Item {
              var bool rare; var long big; var double fine; var Mood mood; var func() use;
              var list<Item> parts; var map<string, list<int>> stock; func void Use() { }
            }
            func void Eat() { }
            instance Chest(Item) { parts = [Apple, new Item, NULL]; stock["a"] = [0]; Apple.mood = Mood.Angry; }
            instance Apple(Item) { rare = true; big = 5000000000; fine = 0.1; use = Eat; }
            override func void Eat() { }""")
        for backend in BACKENDS:
            self.assertEqual(self.call("dump", "--backend", backend, "a.d")[0].split("\n"), [
                "Chest.parts[0]=@Apple", "Chest.parts[1]=new Item", "Chest.parts[2]=NULL", 'Chest.stock["a"][0]=0',
                "Apple.rare=true", "Apple.big=5000000000", "Apple.fine=0.1", "Apple.mood=Angry", "Apple.use=@Eat", ""])
        self.assertEqual(self.call("check", "a.d"), ["", ""])
        self.assertRegex(self.call("disasm", "a.d")[0], r"(?s)Item\.Use.*override Eat")

    def test_main_may_be_a_task(self):
        self.save("a.d", """edition 2;
            task void Late() { Wait(2); Print("late", int(Time())); }
            task void Never() { Wait(1.0 / 0.0); }
            task void main() { start Late(); start Never(); Wait(1); Print("main"); }""")
        self.save("b.d", 'edition 2; task void Other() { Wait(1); Print("on"); }'
                         'task void main() { start Other(); Error("no"); }')
        for backend in BACKENDS:
            self.assertEqual(self.call("run", "--backend", backend, "a.d"), ["main\nlate 2\n", ""])
            self.assertEqual(self.call("run", "--backend", backend, "b.d", status=1)[0], "on\n")

    def test_inspect(self):
        frozen = (pathlib.Path(__file__).parent.parent / "saves" / "version1.save").read_bytes()
        self.save("a.save", frozen)
        game = json.loads(self.call("inspect", "a.save")[0])
        variables, objects = game["variables"], game["objects"]
        self.assertEqual((game["version"], game["clock"]), (1, 1.25))
        self.assertEqual([variables[name] for name in (":debt", "nothing", "isDay", "handler", "side")],
                         [-5000000000, "NaN", False, "Begin", "Right"])
        self.assertEqual(variables["path"]["items"][0]["fields"], {"x": 1.5, "y": -2})
        self.assertEqual(objects[variables["hero"]["object"]]["members"], {"word": "tired é"})
        self.assertEqual(objects[variables["pet"]["object"]]["id"], 1)
        self.assertEqual([frame["function"] for frame in game["tasks"][0]["frames"]], ["Talk", "Haggle"])
        self.assertEqual(game["tasks"][2]["awaits"], 2)
        self.save("b.save", frozen[:-1])
        self.assertIn("b.save: error: the save is cut short", self.call("inspect", "b.save", status=1)[1])
        self.assertIn("c.save", self.call("inspect", "c.save", status=1)[1])

    def test_dump_keeps_each_string_on_its_line(self):
        self.save("a.d", 'class C { var string text; }; instance one(C) { text = "a\r\nb\033[2J\a\tc\\"; };')
        for backend in BACKENDS:
            self.assertEqual(self.call("dump", "--backend", backend, "a.d")[0],
                             'one.text="a\\x0D\\x0Ab\\x1B[2J\\x07\tc\\"\n')

    def test_dump_goes_on_after_an_instance_that_fails(self):
        self.save("a.d", "class C { var int n; }; instance bad(C) { n = 1 / n; }; instance good(C) { n = 1; };")
        printed, errors = self.call("dump", "a.d", status=1)
        self.assertEqual(printed, "good.n=1\n")
        self.assertIn("division by zero", errors)


class Run(Case):
    def test_file_and_standard_input(self):
        self.save("сцена 1.seq", 'Print("%s%n", Add(1, 2))')
        for backend in BACKENDS:
            self.assertEqual(self.call("run", "--backend", backend, "сцена 1.seq"), ["%s%n 3\n", ""])
            self.assertEqual(self.call("run", f"--backend={backend}", "-", stdin="Print(1)\r\n"), ["1\n", ""])

    def test_errors(self):
        self.assertIn("cannot read 'none.seq'", self.call("run", "none.seq", status=1)[1])
        self.assertIn("cannot read '.'", self.call("run", ".", status=1)[1])
        for backend in BACKENDS:
            printed, errors = self.call("run", "--backend", backend, "-", stdin="Print(1)\nZ {0} Divide(1, Z)",
                                        status=1)
            self.assertEqual(printed, "1\n")
            self.assertIn("<stdin>:2:7: error: division by zero", errors)

    def test_a_failed_compile_pp_fails_the_run_unless_it_is_tested(self):
        self.save("good.seq", "")
        self.save("bad.seq", "Dance()")
        self.save("careless.seq", 'Compile_pp("bad.seq", "Part")')
        for backend in BACKENDS:
            for source, status in [
                ('Compile_pp("good.seq", "Part")', 0),
                ('Compile_pp("bad.seq", "Part")', 1),
                ('Compile_pp("none.seq", "Part")', 1),
                ('Compile_pp("bad.seq", "Part") Add(1, 2) ReturnIfZero()', 1),
                ('Compile_pp("careless.seq", "Inner") ReturnIfZero() Inner()', 1),
                ('Compile_pp("bad.seq", "Part") JumpIfZero_p(Skip) Part() <Skip>', 0),
                ('Compile_pp("none.seq", "Part") Print("tried") Done {0} SaveResult_p(Done)', 0),
                ('Not(Compile_pp("bad.seq", "Part"))', 0),
            ]:
                printed = self.call("run", "--backend", backend, "-", stdin=source + ' Print("end")', status=status)[0]
                self.assertIn("end\n", printed)

    def test_standard_input_that_cannot_be_read(self):
        unreadable = self.enterContext(open(self.folder / "output", "wb"))
        for command in ("run", "check", "disasm"):
            done = subprocess.run([*RUNNER, command, "-"], stdin=unreadable, capture_output=True)
            self.assertEqual(done.returncode, 1, done)
            self.assertIn(b"cannot read standard input", done.stderr)

    def test_endless_standard_input_meets_the_limit(self):
        with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
            done = subprocess.run([*RUNNER, "check", "-"], stdin=endless.stdout, capture_output=True, timeout=120)
        self.assertEqual(done.returncode, 1, done)
        self.assertIn(b"limits.sourceBytes", done.stderr)

    def test_a_print_that_cannot_be_written_ends_the_run(self):
        self.save("endless.seq", '<Again> Print("more") Jump_p(Again)')
        self.save("endless.d", 'func void main() { while 1 { Print("more"); }; };')
        self.save("once.seq", 'Print("once")')
        unwritable = self.enterContext(open(self.folder / "once.seq", "rb"))
        for backend in BACKENDS:
            for name in ("endless.seq", "endless.d", "once.seq"):
                done = subprocess.run([*RUNNER, "run", "--backend", backend, name], cwd=self.folder, stdout=unwritable,
                                      stderr=subprocess.PIPE, timeout=60)
                self.assertEqual(done.returncode, 1, done)
                self.assertIn(b"write", done.stderr)

    def test_control_characters_never_reach_the_terminal(self):
        self.save("odd.api", '"Ring\\07Bell": void()')
        for words, stdin, status in [
            (["check", "-"], "Da\033n\ace()", 1),
            (["check", "no\033[2J\ane.seq"], "", 1),
            (["check", "--\033[2J\a"], "", 2),
            *((["run", "--backend", backend, "-"], 'Compile_pp("\033[2J\a", "Part")', 1) for backend in BACKENDS),
            *((["disasm", "--backend", backend, "--api", "odd.api", "-"], "Ring\aBell()", 0) for backend in BACKENDS),
        ]:
            shown = "".join(self.call(*words, stdin=stdin, status=status))
            self.assertIn("\\x07", shown)
            self.assertNotRegex(shown, "[\033\a]")

    def test_lenient(self):
        self.assertEqual(self.call("run", "-", stdin="Dance() Print(1)", status=1)[0], "")
        printed, errors = self.call("run", "--lenient", "-", stdin="Dance() Print(1)")
        self.assertEqual(printed, "1\n")
        self.assertIn("warning: unknown function 'Dance'", errors)

    def test_colour_only_on_a_terminal_that_wants_it(self):
        def is_coloured(no_color, term="xterm"):
            ours, theirs = pty.openpty()
            subprocess.run([*RUNNER, "check", "-"], input=b"Dance()", stderr=theirs,
                           env={**os.environ, "NO_COLOR": no_color, "TERM": term})
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError):  # It is how a terminal ends.
                while more := os.read(ours, 4096):
                    shown += more
            os.close(ours)
            shown = re.sub(rb"\033\[\?25[hl]", b"", shown)  # Wine hides its cursor round each character.
            self.assertIn(b"Dance", shown)
            return b"31m" in shown

        self.assertTrue(is_coloured(""))
        self.assertFalse(is_coloured("1"))
        self.assertFalse(is_coloured("", "dumb"))
        self.assertNotIn("\033", self.call("check", "-", stdin="Dance()", status=1)[1])


class Watch(Case):
    def start(self, backend, name):
        process = self.enterContext(subprocess.Popen([*RUNNER, "run", "--watch", "--backend", backend, name], text=True,
                                                     cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.addCleanup(process.kill)
        self.lines = lines = queue.Queue()
        threading.Thread(target=lambda: [lines.put(line) for line in process.stdout], daemon=True).start()
        return process

    def expect(self, part):
        while part not in (line := self.lines.get(timeout=120)):
            pass
        return line

    def test_each_save_reloads_and_runs(self):
        count = "N {0} Add(N, 1) SaveResult_p(N) "
        for backend in BACKENDS:
            self.save("main.seq", "Dance()")
            process = self.start(backend, "main.seq")
            self.expect("unknown function 'Dance'")
            self.save("main.seq", count + 'Print("first", N)')
            self.expect("first 1")
            self.save("main.seq", count + "Print(")
            self.expect("main.seq:1:")
            self.save("new", count + 'Print("endless", N) <L> Jump_p(L)')
            (self.folder / "new").replace(self.folder / "main.seq")
            self.expect("endless 2")
            self.save("part.seq", 'Print("part one")')
            self.save("main.seq", 'Compile_pp("part.seq", "Part") Part()')
            self.expect("interrupted")
            self.expect("part one")
            self.save("part.seq", 'Print("part two, longer")')
            self.expect("part two")
            process.kill()

    def test_a_reload_accepts_losses(self):
        for backend in BACKENDS:
            self.save("game.d", 'var int gold; func void main() { gold = 70; Print("rich"); };')
            process = self.start(backend, "game.d")
            self.expect("rich")
            self.save("game.d", 'func void main() { Print("no coins"); };')
            self.assertIn("gold", self.expect("warning"))
            self.expect("no coins")
            process.kill()


class Check(Case):
    def test_a_folder_is_checked_as_one(self):
        (self.folder / "scripts" / "poster").mkdir(parents=True)
        self.save("scripts/main.seq", "poster/title()")
        self.save("scripts/poster/title.SEQ", "main() Sort(Order) <Order(A [pointer], B [pointer])>")
        self.save("game.api", 'Sort: void(code<int(pointer, pointer)>*)\nmain: script\n"poster/title": script\n')
        self.assertEqual(self.call("check", "--api", "game.api", "scripts", "scripts/"), ["", ""])

        self.save("scripts/Sort.seq", "")
        self.save("scripts/main.seq", "\nposter/titel()")
        report = json.loads(self.call("check", "--json", "--api", "game.api", "scripts", status=1)[0])
        places = [(found["file"], found["line"]) for found in report["diagnostics"]]
        self.assertEqual(places, [("scripts/Sort.seq", 0), ("scripts/main.seq", 2)])

    def test_the_names_of_a_folder_are_not_seen_outside_it(self):
        (self.folder / "scripts").mkdir()
        self.save("scripts/intro.seq", "")
        self.save("other.seq", "intro()")
        self.assertIn("other.seq:1:1: error", self.call("check", "scripts", "other.seq", status=1)[1])

    def test_nothing_is_run_and_every_file_is_checked(self):
        self.save("good.seq", 'Print("ran")')
        self.save("bad.seq", "Prnt(1)\nAdd(1)")
        self.assertEqual(self.call("check", "good.seq"), ["", ""])
        errors = self.call("check", "bad.seq", "none.seq", "good.seq", status=1)[1]
        for part in ("bad.seq:1:1: error", "did you mean 'Print'", "bad.seq:2:1: error", "cannot read 'none.seq'"):
            self.assertIn(part, errors)

    def test_api_file(self):
        self.save("game.api", "Say: void(text, int)\n")
        self.save("broken.api", "\nSay: void(txet)\n")
        self.assertEqual(self.call("check", "--api", "game.api", "-", stdin='Say("hi", 1)'), ["", ""])
        self.assertIn("1 of 'Say'", self.call("check", "--api", "game.api", "-", stdin="Say(1, 1)", status=1)[1])
        self.assertIn("broken.api:2:11: error", self.call("check", "--api", "broken.api", "-", status=1)[1])
        self.assertIn("cannot read 'none.api'", self.call("check", "--api", "none.api", "-", status=1)[1])

    def test_daedalus_against_an_api_file(self):
        self.save("game.api", "Say: void(string)\nGold: variable int\nMost: constant int 3\n")
        self.save("good.d", 'var int a[Most]; func void F() { say("hi"); gold += a[2]; };')
        self.save("bad.d", "func void F() {\n  Say(1);\n};")
        self.save("all.src", "good.d\r\n")
        self.assertEqual(self.call("check", "--api", "game.api", "good.d", "all.src"), ["", ""])
        self.assertIn("bad.d:2:", self.call("check", "--api", "game.api", "bad.d", status=1)[1])
        self.assertIn("good.d:1:", self.call("check", "good.d", status=1)[1])

    def test_both_languages_against_declarations(self):
        self.save("api.d", "extern func int Roll(var int sides); extern func void Print(var string text);"
                           "extern var int Gold; extern var float Rates[2]; extern const string Motto;")
        self.save("good.d", "func void F() { Gold = Roll(6); Print(Motto); };")
        self.save("good.seq", "Add(Roll(6), 1) SaveResult_p(Gold) Print(Motto) Offset_pi(Rates, 4)")
        self.save("bad.seq", "Roll(6)\nPrint(1)")
        self.assertEqual(self.call("check", "--api", "api.d", "good.d", "good.seq", "good.d"), ["", ""])
        self.assertIn("bad.seq:2:7: error", self.call("check", "--api", "api.d", "bad.seq", status=1)[1])
        self.save("api.d", "extern func int Roll(var dice sides);")
        self.assertEqual(self.call("check", "--api", "api.d", "good.d", "good.seq", status=1)[1].count("error:"), 1)

    def test_declarations_may_name_the_classes_of_the_program(self):
        self.save("api.d", "extern func int Heal(var Npc who); extern func Npc Nearest(); extern var Npc hero;")
        classes = "class Npc { var int health; }; class Item { var int value; };\n"
        self.save("good.d", classes + "instance Bob(Npc) { health = 5 + Heal(Nearest()) + Heal(hero); };")
        self.save("bad.d", classes + "func void F(var Item sword) { Heal(sword); };")
        self.save("good.seq", "Heal(Nearest())")
        self.assertEqual(self.call("check", "--api", "api.d", "good.d", "good.seq"), ["", ""])
        self.assertIn("bad.d:2:", self.call("check", "--api", "api.d", "bad.d", status=1)[1])
        for backend in BACKENDS:
            words = ["--backend", backend, "--api", "api.d", "good.d"]
            self.assertEqual(self.call("dump", *words), ["Bob.health=5\n", ""])
            self.assertIn("== Bob: IR", self.call("disasm", *words)[0])

    def test_json(self):
        self.assertEqual(self.call("check", "--json", "-")[0], '{"ok": true, "diagnostics": []}\n')
        self.assertEqual(self.call("check", "--json", "-", stdin="Prnt(1)", status=1)[0],
                         '{"ok": false, "diagnostics": [{"file": "<stdin>", "line": 1, "column": 1, "severity": '
                         '"error", "message": "unknown function \'Prnt\'; did you mean \'Print\'?", '
                         '"source": "Prnt(1)"}]}\n')
        self.save("odd.seq", b'\n\tDa\\nce\x01("\xd0\x96 \xe4 \xed\xa0\x80 \xf0\x9f\x98\x80")')
        done = subprocess.run([*RUNNER, "check", "--json", "odd.seq", "none.seq"], cwd=self.folder, capture_output=True)
        report = json.loads(done.stdout.decode("utf-8"))
        self.assertEqual((done.returncode, done.stderr, report["ok"]), (1, b"", False))
        first, last = report["diagnostics"]
        self.assertEqual([first[key] for key in ("file", "line", "column", "severity")], ["odd.seq", 2, 2, "error"])
        self.assertIn("Da\\nce", first["message"])
        self.assertEqual(first["source"], '\tDa\\nce\\x01("Ж \ufffd \ufffd\ufffd\ufffd 😀")')
        self.assertEqual((last["file"], last["line"]), ("none.seq", 0))
        self.assertIn("cannot read 'none.seq'", last["message"])
        report = json.loads(self.call("check", "--json", "--lenient", "-", stdin="Dance()")[0])
        self.assertEqual((report["ok"], report["diagnostics"][0]["severity"]), (True, "warning"))

    def test_json_names_each_file_that_is_missing(self):
        for words in (["none.d"], ["none.src"], ["-", "--api", "none.api"], ["-", "--api", "none.d"]):
            report = json.loads(self.call("check", "--json", *words, status=1)[0])
            self.assertEqual([diagnostic["file"] for diagnostic in report["diagnostics"]], words[-1:])


class Disassemble(Case):
    def test_ir_and_machine_code_stand_under_their_lines(self):
        self.save("game.api", "Roll: int(int)\nScore: variable int\n")
        self.save("dice.seq", "# Throws once.\nRoll(6)\n  SaveResult_p(Score)\n")
        ir, code = self.call("disasm", "--api", "game.api", "dice.seq")[0].split("== dice.seq: machine code\n")
        self.assertRegex(ir, r"; dice.seq:2  Roll\(6\)\n +r\d+:int = CallHost Roll\(6\)\n; dice.seq:3  SaveResult_p")
        self.assertIn("Store int [&Score]", ir)
        self.assertRegex(code, r"(?s); dice.seq:2  Roll\(6\)\n.*\b(call|bl|blr)\b.*; dice.seq:3  SaveResult_p")
        interpreted = self.call("disasm", "--backend", "interpreter", "--api", "game.api", "dice.seq")[0]
        self.assertIn("CallHost Roll(6)", interpreted)
        self.assertNotIn("machine code", interpreted)
        self.assertIn("unknown function 'Roll'", self.call("disasm", "dice.seq", status=1)[1])

    def test_each_daedalus_function_is_listed(self):
        self.save("twice.d", "func int Twice(var int x) {\n  return x * 2;\n};\nfunc int Four() { return Twice(2); };")
        listing = self.call("disasm", "twice.d")[0]
        self.assertRegex(listing, r"; twice.d:2  return x \* 2;\n +r\d+:int = Binary r0 \* 2\n")
        for part in ("== Twice: IR", "== Twice: machine code", "== Four: machine code", "Call Twice(2)"):
            self.assertIn(part, listing)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
