-- The least that a host can call.
return function(left, right) return left + right end
