edition 3;  // error: this engine knows 'edition 1;' and 'edition 2;', but not the edition '3'
what follows is not read
