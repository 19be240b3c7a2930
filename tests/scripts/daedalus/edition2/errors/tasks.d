edition 2;

task int Slow() { Yield(); return 1; }
func int Quick() { return 1; }
class Base { task void Act() { } func void Do() { } }
class Derived(Base) { override func void Act() { } }  // error: 'Base.Act' is a 'task'
override task int Quick() { return 2; }  // error: 'Quick' is a 'func'
extern func int EchoText(string text);  // error: declare it 'extern task'

func void CallsTask() { Slow(); }  // error: declare 'CallsTask' with 'task' in place of 'func', or write 'start Slow(...)'
func void Waits() { Wait(1); }  // error: 'Wait' waits, and only a task can wait
func void Yields() { Yield(); }  // error: declare 'Yields' with 'task' in place of 'func', and 'start' that
func int Pauses() { return Echo(1); }  // error: 'Echo' returns a Pause
func void InArgument() { start Takes(Slow()); }  // error: 'Slow' is a task
instance one(Base) { Act(); }  // error: move this into a 'task'
task void Takes(int n) { }

task void Wrong(Base base) {
  start CallsTask();  // error: 'CallsTask' is a 'func'
  start Yield();  // error: 'start' takes the call of one of the program's tasks
  start base;  // error: 'start' takes the call
  var Task handle = Slow();  // error: write 'start Slow()'
  var func() int value = Slow;  // error: a task can only be called or started
  var method = base.Act;  // error: 'Act' is a task, and can only be called or started
  Wait("long");  // error: expected double, but got string
  var list<int> xs = Echo(1);  // error: expected list<int>
  handle.done();  // error: 'Done'
}
