// An `extern` is checked against what is registered.
extern const string Seven;  // error: is declared as string, but the host's is int
extern var int Shared[2];  // error: is declared as int[2], but the host's is int
extern func int Trace(var string s);  // error: is declared as int Trace(string), but the host's is int(int)
extern var int Name;  // error: is declared as a variable, but the host's is a function
extern var int Absent;  // error: the host has registered no such name
