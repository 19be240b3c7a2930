// Text that has been pasted from a web page.
edition 2;

func void main() {
  for i in 0 .. 3 { }  // error: there is a no-break space here
}
