edition 2;
// A mod: the baker pays twice as much. Change the number or delete the file while the game runs.

override func int Reward() { return 2 * super(); }
