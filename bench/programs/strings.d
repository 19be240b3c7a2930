// Formats a line, splits it into its fields, and joins those again.
edition 2;

func int Strings(int count) {
  var total = 0;
  for i in 0 .. count {
    var name = "guard " + string(i % 100);
    var fields = $"{name},{i},{i * 0.25:.2},ready".Split(",");
    total += fields.Join(" and ").Length + fields.Length;
  }
  return total;
}
