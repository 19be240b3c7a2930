// So is a comment.
var int x;
/* open  // error: this comment has no closing
