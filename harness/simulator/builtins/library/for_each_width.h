// Includes FAMILY once for each vector width of SCALAR, then undefines SCALAR.
#define WIDTH 1
#include FAMILY
#undef WIDTH

#define WIDTH 2
#include FAMILY
#undef WIDTH

#define WIDTH 3
#include FAMILY
#undef WIDTH

#define WIDTH 4
#include FAMILY
#undef WIDTH

#define WIDTH 8
#include FAMILY
#undef WIDTH

#define WIDTH 16
#include FAMILY
#undef WIDTH

#undef SCALAR
