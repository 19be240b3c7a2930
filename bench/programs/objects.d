// The host creates these instances. The kept ones form a chain.
class Node { var int x; var int y; var Node next; };
var Node newest;

instance Kept(Node) { x = 1; y = 2; next = newest; newest = this; };
instance Dropped(Node) { x = 1; y = 2; };
