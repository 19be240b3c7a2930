// The product of two square matrices of at most 64 rows, each kept in one array.
var int left[4097], right[4097], product[4097];

func int Matrix(var int size) {
  var int i; i = 1;
  while i <= size * size {
    left[i] = i % 7;
    right[i] = i % 11;
    i += 1;
  };
  var int row; row = 0;
  while row < size {
    var int column; column = 1;
    while column <= size {
      var int total; total = 0;
      var int k; k = 0;
      while k < size {
        total += left[row * size + k + 1] * right[k * size + column];
        k += 1;
      };
      product[row * size + column] = total;
      column += 1;
    };
    row += 1;
  };
  var int digest; digest = 0;
  i = 1;
  while i <= size * size {
    digest = (digest * 31 + product[i]) % 65521;
    i += 1;
  };
  return digest;
};
