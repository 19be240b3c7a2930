edition 2;

var zero = 0;
var one = 1;

func void CaseLiterals() {
  Print(0xFF, 0b101, 0XfF, 2147483647 + one, 2147483648 + one);   // expect: 255 5 255 -2147483648 2147483649
  Print(0xFFFFFFFF, 0x100000000, 0xFFFFFFFFFFFFFFFF, 007);         // expect: -1 4294967296 -1 7
  var long mask = 0xFFFFFFFF;
  var int least = -2147483648;
  Print(mask, long(0x80000000), (mask << 4) & 0xFFFFFFFF, least);  // expect: 4294967295 2147483648 4294967280 -2147483648
  Print(-9223372036854775808, 9223372036854775807 + one);          // expect: -9223372036854775808 -9223372036854775808
}

func void CaseArithmetic() {
  var long big = 3000000000;
  Print(big * 3, big / -7, big % -7, -big, ~big, big * big * big);  // expect: 9000000000 -428571428 4 -3000000000 -3000000001 -2666827603905609728
  Print(one << 33, long(one) << 33, big >> 65, -big >> 1, one << big);  // expect: 2 8589934592 1500000000 -1500000000 1
  Print(6 ^ 3 * one, 1 | 6 ^ 3 & one, big & 0xFFFF, 7 / -2 * one, -7 % 2);  // expect: 5 7 24064 -3 -1
  Print(-2147483648 / -one, -9223372036854775808 / -one, -9223372036854775808 % -one);  // expect: -2147483648 -9223372036854775808 0
  Print(big > one, one < big, big == 3000000000, true + true, one + (big > 0));  // expect: true true true 2 2
}

func void CaseAssignments() {
  var n = 13;
  n %= 8; n <<= 2; n |= 3; n &= 0x1E; n ^= 5; n >>= 1; n++; n++; n--; n *= 3; n /= 2; n -= 1;
  var long wide = 1;
  wide <<= 40; wide += n; wide++;
  var flag = true;
  flag &= false; flag |= n > 0; flag ^= false;
  Print(n, wide, flag, true & false, true ^ flag);  // expect: 14 1099511627791 true false false
}

func void CaseConversions() {
  var huge = 1e30;
  var nan = 0.0 / zero;
  Print(int(2.9), int(-2.9), int(huge), int(-huge), int(nan));      // expect: 2 -2 2147483647 -2147483648 0
  Print(long(huge), long(-huge), long(nan), long(1e18));            // expect: 9223372036854775807 -9223372036854775808 0 1000000000000000000
  Print(int(4294967301 * one), int(true), bool(2 * one), bool(zero), bool(0.5), bool(4294967296 * one));  // expect: 5 1 true false true true
  Print(float(16777217 * one), double(16777217 * one), string(12) + string(false));  // expect: 16777216 16777217 12false
}

func void CaseByZero() { Print(1 / 0); }              // error: division by zero
func void CaseLongByZero() { Print(5000000000 % zero); }  // error: division by zero
