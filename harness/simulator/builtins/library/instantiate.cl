// Includes the file FAMILY once for each scalar type and vector width. types.h describes what that file can use.
#include "types.h"

#define SCALAR double
#include "for_each_width.h"
#define SCALAR float
#include "for_each_width.h"
#define SCALAR half
#include "for_each_width.h"
#define SCALAR char
#include "for_each_width.h"
#define SCALAR uchar
#include "for_each_width.h"
#define SCALAR short
#include "for_each_width.h"
#define SCALAR ushort
#include "for_each_width.h"
#define SCALAR int
#include "for_each_width.h"
#define SCALAR uint
#include "for_each_width.h"
#define SCALAR long
#include "for_each_width.h"
#define SCALAR ulong
#include "for_each_width.h"
